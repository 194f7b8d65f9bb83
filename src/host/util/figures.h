/* Numbers as people read them. Each comes back by value, so that it can be used in place:
 *     hd_text_line(text, HD_STYLE_PLAIN, "took %s", hd_seconds(1.5).text); */
#pragma once

#include "core/format/metric.h"

typedef struct {
    char text[48];
} hd_figure;

/* "850 us", "12.3 ms", "5.10 s", "2,400 s", "31.5 h" */
hd_figure hd_seconds(double seconds);
hd_figure hd_nanoseconds(uint64_t nanoseconds);

/* "512 B", "6.40 kB", "1.25 GB" */
hd_figure hd_bytes(uint64_t bytes);

/* "10,204" */
hd_figure hd_count(uint64_t count);

/* Whichever of those three fits the unit. */
hd_figure hd_figure_of(hd_unit unit, uint64_t amount);

/* "1 rank", "2,048 ranks" */
hd_figure hd_count_of(uint64_t count, const char *noun);

/* "78.2%", and "-" of nothing. Only the whole is "100%". */
hd_figure hd_percent(double part, double whole);
