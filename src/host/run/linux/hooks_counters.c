/* Refuses a counter that the job could not have, and tells the job the others' events. */
#include "host/counters/linux/events.h"
#include "host/run/environment.h"
#include "host/run/hooks.h"

#include <string.h>

static bool describe_all(const hd_launch *launch, hd_string_builder *events, GError **error)
{
    g_auto(GStrv) names = hd_split_counters(launch->options[HD_OPTION_COUNTERS]);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!*names)
        return hd_fail(error, "--counters names no counter.\nGive a list such as "
                              "cycles,instructions; `heddle info` shows this machine's.");
    if (g_strcmp0(launch->options[HD_OPTION_RATE], "0") == 0)
        return hd_fail(
            error, "--counters needs samples, and --rate 0 takes none.\nLeave one of them out.");
    for (char **name = names; *name; name++) {
        hd_counter counter;
        if (!hd_counter_for(*name, &counter, error))
            return false;
        /* Signals that come at the same moment merge, so no two periods are equal. */
        counter.first_period += counter.first_period
                                    ? 2 * (counter.first_period / 32 + 1) * g_hash_table_size(seen)
                                    : 0;
        if (g_hash_table_add(seen, g_strdup(counter.name)))
            hd_counter_append(events, &counter);
        if (g_hash_table_size(seen) > HD_COUNTERS_MAX)
            return hd_fail(error,
                           "more than %d counters are given.\nShare them among several runs.",
                           HD_COUNTERS_MAX);
    }
    return true;
}

static bool check(hd_launch *launch, GError **error)
{
    char text[(HD_COUNTERS_MAX + 1) * HD_COUNTER_TEXT_MAX];
    hd_string_builder events = hd_string_builder_start(text, sizeof text);
    if (launch->options[HD_OPTION_COUNTERS] && !describe_all(launch, &events, error))
        return false;
    hd_environment_set(&launch->environment, HD_VARIABLE_EVENTS, *text ? text : NULL);
    return true;
}

const hd_run_hooks hd_hooks_counters = {.check = check};
