#include "host/memory/limit_words.h"

#include <glib.h>

const char *hd_limit_source_name(hd_limit_source source)
{
    return (const char *[]){"host", "cgroup", "slurm"}[source];
}

hd_figure hd_limit_words(hd_memory_limit limit)
{
    static const char *const leads[] = {"the host's", "the cgroup's limit of", "Slurm's limit of"};
    hd_figure words;
    g_snprintf(words.text, sizeof words.text, "%s %.24s", leads[limit.source],
               hd_bytes(limit.bytes).text);
    return words;
}
