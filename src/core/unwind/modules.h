/* The modules loaded in this process, found without the loader's lock.
 * Signal-safe and callable from any thread, except where a function says otherwise. */
#pragma once

#include "core/base/classifier.h"
#include "core/format/profile.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t id;    /* from 1; the same file keeps its id when it is loaded again */
    uintptr_t bias; /* an address in memory less the same address in the file */
    uintptr_t start, end;
    const char *path; /* absolute; "[vdso]" for the vDSO */
    hd_code_class code_class;
    uint32_t build_id_size;
    uint8_t build_id[HD_BUILD_ID_MAX];
} hd_module;

/* Call once, outside any handler. */
bool hd_modules_start(void);

/* The module whose code holds `address`, or NULL. Notices a library loaded since the last call.
 * A module's description stays readable for ever, even after it is unloaded; its addresses change
 * if the file is then loaded elsewhere. */
const hd_module *hd_module_find(uintptr_t address);

/* The latest module that was given this id, or NULL. */
const hd_module *hd_module_by_id(uint32_t id);

/* Is the frame's code of one of the hd_code_class `classes`? */
static inline bool hd_frame_is_of(hd_frame frame, unsigned classes)
{
    const hd_module *module = hd_module_by_id(hd_frame_module(frame));
    return module && module->code_class & classes;
}

/* Has a file been left out, for want of room? */
bool hd_modules_are_full(void);

/* Bracket dlclose. Outside any handler. */
void hd_modules_before_unload(void);
void hd_modules_after_unload(void);

/* Forgets the modules that are gone. For callers that cannot bracket dlclose: it costs two system
 * calls for each library that could be unloaded. */
void hd_modules_drop_unloaded(void);

/* In the child of a fork: forgets what the parent's other threads were in the middle of. */
void hd_modules_after_fork(void);

/* The modules that are loaded now, in no order: start with *cursor at 0. NULL after the last. */
const hd_module *hd_module_next(uint32_t *cursor);
