#include "host/util/nearest.h"

#include <string.h>

#define MOST_NAMED 3

/* Levenshtein's distance. */
static guint edits_between(const char *from, const char *to)
{
    size_t length = strlen(to);
    g_autofree guint *row = g_new(guint, length + 1);
    for (size_t i = 0; i <= length; i++)
        row[i] = (guint)i;
    for (; *from; from++) {
        guint diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            guint changed = diagonal + (*from != to[i - 1]);
            diagonal = row[i];
            row[i] = MIN(changed, MIN(row[i - 1], row[i]) + 1);
        }
    }
    return row[length];
}

static int nearest_first(const void *a, const void *b, void *typed)
{
    const char *first = *(char *const *)a, *second = *(char *const *)b;
    int order = (strstr(second, typed) != NULL) - (strstr(first, typed) != NULL);
    return order ? order : (int)edits_between(typed, first) - (int)edits_between(typed, second);
}

char *hd_nearest_words(const char *typed, const GPtrArray *known)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    g_ptr_array_extend(order, (GPtrArray *)known, NULL, NULL);
    g_ptr_array_sort_with_data(order, nearest_first, (void *)typed);
    GString *words = g_string_new(NULL);
    guint count = MIN(order->len, MOST_NAMED);
    for (guint i = 0; i < count; i++)
        g_string_append_printf(words, "%s%s",
                               i == 0          ? ""
                               : i + 1 < count ? ", "
                                               : " and ",
                               (char *)order->pdata[i]);
    return g_string_free(words, FALSE);
}
