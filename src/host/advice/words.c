#include "host/advice/words.h"

#include "core/base/attributes.h"
#include "host/query/call_tree.h"
#include "host/util/shortening.h"

#include <string.h>

#define LONGEST_RANK_LIST 24
#define LONGEST_NAME 44

hd_figure hd_saving_words(const hd_facts *facts, double saving_ns)
{
    hd_figure words;
    double seconds = saving_ns / HD_SECOND;
    g_snprintf(words.text, sizeof words.text, "%.*f s (%.0f%%)", seconds < 10 ? 2 : 0, seconds,
               100 * saving_ns / MAX((double)facts->load.runtime_ns, MAX(saving_ns, 1)));
    return words;
}

char *hd_ranks_words(const hd_rank_set *ranks)
{
    g_autofree char *list = hd_rank_set_format(ranks);
    return strlen(list) > LONGEST_RANK_LIST
               ? g_strdup(hd_count_of(hd_rank_set_size(ranks), "rank").text)
               : hd_rank_set_label(ranks);
}

char *hd_function_words(const hd_paths *paths, hd_id path)
{
    return hd_bare_name(hd_site_name(paths, hd_paths_path(paths, path)->site), LONGEST_NAME);
}

hd_figure hd_time_words(double ns)
{
    return hd_seconds(ns / HD_SECOND);
}

void hd_promise(const hd_facts *facts, hd_finding *finding, const char *cure, double saving_ns)
{
    g_autofree char *evidence = g_steal_pointer(&finding->message);
    hd_finding_say(finding, "%s %s could save up to %s.", evidence, cure,
                   hd_saving_words(facts, saving_ns).text);
    finding->saving_seconds = saving_ns / HD_SECOND;
}
