/* Reads the calling thread's own frames in CPython 3.9 to 3.14. It takes no GIL and makes no
 * object, so no other Python thread, and no garbage collection, runs because of it. */
#pragma once

#include "core/base/string_builder.h"

typedef struct {
    const char *frame; /* NULL past the outermost */
    const char *code;
    int instruction; /* in bytes */
} hd_cpython_frame;

/* Enters the loader. False for other versions, and for builds that lay their objects out otherwise.
 */
bool hd_cpython_find(void);

hd_cpython_frame hd_cpython_innermost(void);
hd_cpython_frame hd_cpython_caller(hd_cpython_frame frame);

/* Equal for frames at the same place. */
uint64_t hd_cpython_key(hd_cpython_frame frame);

uint32_t hd_cpython_line(hd_cpython_frame frame);
void hd_cpython_append_function(hd_string_builder *builder, hd_cpython_frame frame);
void hd_cpython_append_file(hd_string_builder *builder, hd_cpython_frame frame);
