/* The table behind modules.h, and what the unwinder needs of it besides. Signal-safe. */
#pragma once

#include "core/os/loaded_image.h"
#include "core/unwind/modules.h"

#include <stdatomic.h>

#define HD_MODULE_INDEX_BITS 14

/* Names one file at one address. Index 0 stands for code of no module. */
typedef uint32_t hd_module_index;

/* Added to an address in that module, this gives its hd_frame. */
extern uint64_t hd_module_frame_base[1 << HD_MODULE_INDEX_BITS];

/* Grows whenever a module is found to be gone; what was learnt about addresses is then void. */
extern _Atomic uint64_t hd_modules_generation;

/* How many calls of dlclose are under way. */
extern _Atomic uint32_t hd_modules_unloading;

/* Looks only at the table, with no system call. */
hd_module_index hd_modules_search(uintptr_t address);

/* Brings the table up to date with the loader. */
void hd_modules_refresh(void);

/* For an address that was not found, from a caller that can wait. A refresh gives up quickly when
 * another thread is at it, and can miss a library while others come and go. True if it is found. */
bool hd_modules_insist_on(uintptr_t address);

/* The right to read a module's memory directly. */
typedef struct {
    const hd_loaded_image *image;
    hd_module_index index;
    bool delays_unloading;
} hd_module_hold;

typedef enum {
    HD_HOLD_TAKEN,
    HD_HOLD_NO_MODULE,
    HD_HOLD_REFUSED, /* only for now: it may be vanishing */
} hd_hold_result;

/* `in_use` says that a thread which stands still is running in this module, so that the program
 * cannot be unloading it. Release a hold that was taken within microseconds. */
hd_hold_result hd_module_hold_take(hd_module_hold *hold, uintptr_t address, bool in_use);
void hd_module_hold_release(const hd_module_hold *hold);
