/* Finds the unwind data of a function in .eh_frame. Signal-safe, and safe on damaged data. */
#pragma once

#include "core/base/cursor.h"
#include "core/os/loaded_image.h"

/* A frame description entry, with what it takes from its common entry. */
typedef struct {
    hd_address_range function;
    hd_cursor common_program, program;
    uint64_t code_unit;
    int64_t data_unit;
    uint64_t return_column;
    uint8_t pointer_encoding;
    bool is_signal_frame;
} hd_fde;

bool hd_fde_find(hd_fde *fde, const hd_loaded_image *image, uintptr_t address);

/* Reads an address in one of the DW_EH_PE encodings. */
uintptr_t hd_fde_read_pointer(hd_cursor *cursor, uint8_t encoding);

/* The rest is for the system's own hd_fde_find. */

enum {
    HD_POINTER_NATIVE = 0x00,
    HD_POINTER_ULEB = 0x01,
    HD_POINTER_U2 = 0x02,
    HD_POINTER_U4 = 0x03,
    HD_POINTER_U8 = 0x04,
    HD_POINTER_SLEB = 0x09,
    HD_POINTER_S2 = 0x0a,
    HD_POINTER_S4 = 0x0b,
    HD_POINTER_S8 = 0x0c,
    HD_POINTER_FORMAT = 0x0f,
    HD_POINTER_FROM_HERE = 0x10,
    HD_POINTER_FROM_INDEX = 0x30,
    HD_POINTER_OMITTED = 0xff,
};

uint64_t hd_fde_read_number(hd_cursor *cursor, uint8_t encoding);

/* From `address` to the end of `segment`; a failed cursor if it lies outside. */
hd_cursor hd_fde_cursor(hd_address_range segment, uintptr_t address);

/* Reads the entry at `entry`, or the next of `entries`. False unless it covers `address`. */
bool hd_fde_read(hd_fde *fde, hd_address_range segment, uintptr_t entry, uintptr_t address);
bool hd_fde_read_next(hd_fde *fde, hd_address_range segment, hd_cursor *entries, uintptr_t address);
