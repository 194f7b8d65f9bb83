#include "host/debug/values/differences.h"

#include "host/util/figures.h"

void hd_differences_clear(hd_differences *differences)
{
    for (int i = 0; i < HD_DIFFERENCES_SHOWN; i++)
        g_free(differences->first[i]);
    *differences = (hd_differences){0};
}

void hd_differences_add(hd_differences *differences, const char *place, const char *own,
                        const char *other)
{
    if (differences->count < HD_DIFFERENCES_SHOWN)
        differences->first[differences->count] =
            g_strdup_printf("%s is %s, not %s", *place ? place : "it", own, other);
    differences->count++;
}

char *hd_differences_describe(const hd_differences *differences, int32_t other_rank)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "differs from rank %d", other_rank);
    if (differences->other_shape)
        g_string_append(text, differences->count > 0 ? " in shape, and" : " in shape");
    if (differences->count > 0)
        g_string_append_printf(text, " in %s%s", differences->other_shape ? "at least " : "",
                               hd_count_of(differences->count, "place").text);
    for (uint64_t i = 0; i < MIN(differences->count, HD_DIFFERENCES_SHOWN); i++)
        g_string_append_printf(text, "%s %s", i ? ";" : ":", differences->first[i]);
    if (differences->count > HD_DIFFERENCES_SHOWN)
        g_string_append(text, "; ...");
    return g_string_free(text, FALSE);
}
