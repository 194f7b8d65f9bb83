/* Builds a short text in a fixed buffer, where snprintf may not be called. Signal-safe. */
#pragma once

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *text; /* always terminated */
    size_t capacity, length;
    bool cut; /* something did not fit */
} hd_string_builder;

hd_string_builder hd_string_builder_start(char *buffer, size_t capacity);
void hd_append(hd_string_builder *builder, const char *text);
void hd_append_decimal(hd_string_builder *builder, uint64_t number);

/* Of printf's formats these know %s, and %d, %u and %x with l, ll or z. They know no widths. */
void hd_append_format(hd_string_builder *builder, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void hd_append_format_list(hd_string_builder *builder, const char *format, va_list values)
    __attribute__((format(printf, 2, 0)));

/* For a text that one format makes. False if the text was cut. */
bool hd_format_into(char *buffer, size_t capacity, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

bool hd_starts_with(const char *text, const char *prefix);

/* Reads digits in base 10 or 16 and moves past them. Gives 0 where there are none. */
uint64_t hd_read_number(const char **text, unsigned base);

/* The part of a path after its last slash. */
const char *hd_file_name(const char *path);
