/* Which variable lies at a place in a stack frame or in static data, by DWARF. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t address;     /* of an instruction of the function, as its file numbers addresses */
    int64_t offset;       /* from that function's CFA; or the address of static data */
    uint64_t frame_bytes; /* from its stack pointer to its CFA; 0 for static data */
} hd_data_place;

typedef struct {
    const char *name;
    uint64_t bytes, bytes_before; /* its size, and how much of it lies before the place */
    bool in_scope;                /* or else it only shares the place with what is there now */
    /* If it is a number or an array of numbers: */
    const char *element;
    unsigned encoding, element_bytes; /* a DW_ATE_ value, or 0 */
} hd_data_object;

/* hd_data_object: all that the function and its unit keep there at some time. */
GArray *hd_data_objects_at(Dwarf *dwarf, hd_data_place place);
