/* The files below /proc that describe a process, or a thread of this process. Signal-safe. */
#pragma once

#include "core/base/string_builder.h"

#define HD_PROC_PATH_BYTES 64
#define HD_PROC_PROCESS "/proc/"
#define HD_PROC_THREAD "/proc/self/task/"

/* Reads the file `name` of `id`, which is of one of those two kinds, as hd_file_read_text does. */
int hd_proc_read(const char *kind, int id, const char *name, char *text, size_t capacity);

/* The fields of the file "stat", as proc(5) numbers them. */
typedef enum {
    HD_STAT_STATE = 3,
    HD_STAT_PARENT = 4,
    HD_STAT_USER_TIME = 14,
    HD_STAT_KERNEL_TIME = 15,
    HD_STAT_THREADS = 20,
    HD_STAT_START = 22,
    HD_STAT_PROCESSOR = 39,
    HD_STAT_WAIT_STATUS = 52
} hd_stat_field;

/* These give an empty text and 0 for a field that is missing. */
const char *hd_stat_text(const char *stat, hd_stat_field field);
uint64_t hd_stat_number(const char *stat, hd_stat_field field);
