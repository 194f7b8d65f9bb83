/* Text for people. On a terminal it fits the width and has colour, unless NO_COLOR is set. In a
 * pipe it is plain and uncut. All that is printed is made harmless first, so callers pass users'
 * text as it is. */
#pragma once

#include "host/util/error.h"
#include "host/util/figures.h"
#include "host/util/shortening.h"

#include <jansson.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    int width; /* in columns; 0 for no limit */
    bool colour;
    bool unicode; /* may draw with lines and blocks */
    /* Unless NULL, this array takes the place of the stream, and gets an object for each line and
     * table. So a page can lay out the very words of a view. */
    json_t *transcript;
} hd_text;

/* No style carries a meaning that the words do not. */
typedef enum {
    HD_STYLE_PLAIN,
    HD_STYLE_STRONG,
    HD_STYLE_FAINT,
    HD_STYLE_FAULT,
    HD_STYLE_ADVICE,
    HD_STYLE_ACCENT,
} hd_style;

/* "strong", "faint" and so on; NULL for plain text. */
const char *hd_style_key(hd_style style);

hd_text hd_text_for(FILE *stream);

/* Prints a line of prose, wrapped at spaces. Later lines are indented a little more than the first.
 */
void hd_text_line(const hd_text *text, hd_style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Prints part of a line, without wrapping. */
void hd_text_span(const hd_text *text, hd_style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Ends a line of spans, or prints an empty line. */
void hd_text_newline(const hd_text *text);
