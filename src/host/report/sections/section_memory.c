/* The highest peak of resident memory, its rank, and the limit that it was under. */
#include "host/memory/limit_words.h"
#include "host/memory/stored_memory.h"
#include "host/report/report.h"

static bool print_memory(const hd_report *report, const hd_text *text, GError **error)
{
    hd_memory_use largest;
    if (!hd_memory_read_largest(report->recording, report->filter.ranks, &largest, error))
        return false;
    if (!largest.peak_bytes)
        return true;
    g_autofree char *rank =
        report->job->ranks > 1 ? g_strdup_printf(" on rank %d", largest.rank) : g_strdup("");
    g_autofree char *step =
        report->job->steps->len ? g_strdup_printf(" in step %u", largest.step) : g_strdup("");
    hd_text_line(text, HD_STYLE_PLAIN, "Memory: peak %s%s%s%s%s.",
                 hd_bytes(largest.peak_bytes).text, rank, step, largest.limit.bytes ? ", of " : "",
                 largest.limit.bytes ? hd_limit_words(largest.limit).text : "");
    return true;
}

static bool add_memory(const hd_report *report, json_t *root, GError **error)
{
    hd_memory_use largest;
    if (!hd_memory_read_largest(report->recording, report->filter.ranks, &largest, error))
        return false;
    hd_memory_limit limit = largest.limit;
    bool is_limited = limit.bytes && limit.source != HD_LIMIT_HOST;
    json_object_set_new(
        root, "memory",
        largest.peak_bytes
            ? json_pack("{sI si so ss?}", "peak_bytes", (json_int_t)largest.peak_bytes, "peak_rank",
                        largest.rank, "limit_bytes",
                        is_limited ? json_integer((json_int_t)limit.bytes) : json_null(),
                        "limit_source", is_limited ? hd_limit_source_name(limit.source) : NULL)
            : json_null());
    return true;
}

const hd_section hd_section_memory = {.text = print_memory, .json = add_memory};
