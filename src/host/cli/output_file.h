/* Writes what was made from recordings to `-o FILE`, for no more readers than they have. */
#pragma once

#include "host/util/audience.h"
#include "host/util/error.h"

#include <stdio.h>

typedef struct {
    bool (*write)(const void *content, FILE *stream, GError **error);
    const void *content;
    hd_audience audience;
} hd_output;

/* NULL and "-" stand for stdout. */
bool hd_names_a_file(const char *path);

bool hd_output_write(const hd_output *output, const char *path, GError **error);

bool hd_is_same_file(const char *first, const char *second);
