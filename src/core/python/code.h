/* The names and lines of CPython's code objects. Signal-safe, given a signal-safe reader. */
#pragma once

#include "core/python/layout.h"

/* Longer texts are cut. */
#define HD_PYTHON_NAME_BYTES 256
#define HD_PYTHON_FILE_BYTES 1024

/* A place in a code object. The addresses hold only while that object lives. */
typedef struct {
    uint64_t address;
    uint64_t file, name, lines; /* objects */
    /* Equal for one code object. From 3.12 it also differs for any that later takes its memory. */
    uint64_t key;
    uint64_t size; /* of the bytecode, from 3.11 */
    int32_t first_line;
    int32_t offset; /* of the instruction, in bytes; negative before the first */
} hd_python_code;

/* False unless there is a code object at `address`. It leaves `offset` alone. */
bool hd_python_read_code(hd_python_reader *reader, uint64_t address, hd_python_code *code);

/* A str, as UTF-8. False, with an empty text, for any other object. */
bool hd_python_read_text(hd_python_reader *reader, uint64_t object, char *text, size_t capacity);

/* 0 if it cannot be read. */
uint32_t hd_python_line(hd_python_reader *reader, const hd_python_code *code);
