/* A place in the source, as the symbols and the debug data of a file give it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *function; /* as the source spells it, or module+0xoffset */
    const char *file;     /* NULL when unknown */
    uint32_t line;        /* 0 when unknown */
    bool named;           /* false for module+0xoffset */
    bool inlined;         /* into the location before it */
    bool outlined;        /* the body of an OpenMP construct, as in solve._omp_fn.0 */
    bool split_part;      /* the second part of a function that gcc has split; needs DWARF */
    uint64_t identity;    /* differs between a module's functions of one name, such as overloads */
} hd_location;

/* The machine code of one function. It lives as long as its file's symbols. */
typedef struct {
    uint64_t start; /* as the file numbers addresses */
    const uint8_t *bytes;
    size_t size;
    unsigned machine; /* an EM_ value of ELF */
} hd_machine_code;
