/* GLib has these two only from 2.70 on, and RHEL 9 has 2.68. Each list ends with NULL. */
#pragma once

#include <glib.h>

static inline void hd_add_word_list(GStrvBuilder *builder, const char *const *words)
{
    for (; *words; words++)
        g_strv_builder_add(builder, *words);
}

#define HD_ADD_WORDS(builder, ...) hd_add_word_list(builder, (const char *const[]){__VA_ARGS__})
