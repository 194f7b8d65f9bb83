#include "host/counters/linux/events.h"

#include "built_with.h"
#include "core/base/attributes.h"
#include "core/format/options.h"
#include "host/counters/linux/perf_names.h"
#include "host/counters/linux/pfm_names.h"
#include "host/util/nearest.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <unistd.h>

/* A period grows as the run needs, so these need only spare it a storm at the start. */
#define SOFTWARE_PERIOD 7
#define MISSES_PERIOD 10007
#define HARDWARE_PERIOD 100003
/* Not near a round number, at which it would keep step with the kernel's ticks. */
#define CLOCK_PERIOD_NS (2273 * HD_MICROSECOND)

static bool is_software(const hd_perf_event *event, uint64_t one, uint64_t other)
{
    return event->type == PERF_TYPE_SOFTWARE &&
           (event->config[0] == one || event->config[0] == other);
}

/* Takes perf's modifiers u and k. Without one, an event counts in user code, unless it arises only
 * in the kernel. */
static bool find(const char *name, hd_perf_event *event)
{
    size_t length = strlen(name), modifiers = length;
    while (modifiers > 0 && strchr("uk", name[modifiers - 1]))
        modifiers--;
    bool has_modifiers = modifiers > 0 && modifiers < length && strchr(":/", name[modifiers - 1]);
    g_autofree char *bare =
        g_strndup(name, has_modifiers ? modifiers - (name[modifiers - 1] == ':') : length);
    bool is_found = hd_perf_name_find(bare, event);
#if HD_WITH_PFM
    is_found = is_found || hd_pfm_name_find(bare, event);
#endif
    bool is_kernels =
        event->type == PERF_TYPE_TRACEPOINT ||
        is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES, PERF_COUNT_SW_CPU_MIGRATIONS);
    event->in_user_code = !has_modifiers || strchr(name + modifiers, 'u');
    event->in_kernel =
        has_modifiers ? strchr(name + modifiers, 'k') != NULL : is_kernels || event->in_kernel;
    return is_found;
}

/* A signal from an event in the kernel would cut a system call short, so that one is only counted.
 */
static uint64_t first_period_of(const hd_counter *counter)
{
    if (counter->event.in_kernel)
        return 0;
    if (counter->event.type == PERF_TYPE_SOFTWARE)
        return counter->is_clock ? CLOCK_PERIOD_NS : SOFTWARE_PERIOD;
    return strstr(counter->name, "miss") ? MISSES_PERIOD : HARDWARE_PERIOD;
}

/* Returns 0 or an error number. Some hardware can count but not interrupt, and some cannot leave
 * the kernel out. */
static int try_event(hd_counter *counter)
{
    int descriptor = hd_perf_event_open(&counter->event, 0, counter->first_period, 0);
    if (descriptor == -EOPNOTSUPP)
        descriptor = hd_perf_event_open(&counter->event, 0, counter->first_period = 0, 0);
    if (descriptor == -EINVAL && counter->event.type >= PERF_TYPE_MAX &&
        !strchr(counter->name, ':')) {
        counter->event.in_kernel = true;
        descriptor = hd_perf_event_open(&counter->event, 0, counter->first_period = 0, 0);
    }
    if (descriptor >= 0)
        close(descriptor);
    return -MIN(descriptor, 0);
}

static bool describe(const char *name, hd_counter *counter)
{
    *counter = (hd_counter){0};
    /* heddle has a metric of that name already. */
    g_strlcpy(counter->name, strcmp(name, "faults") == 0 ? "page-faults" : name,
              sizeof counter->name);
    if (!find(name, &counter->event))
        return false;
    counter->is_clock =
        is_software(&counter->event, PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_CPU_CLOCK);
    counter->first_period = first_period_of(counter);
    return true;
}

GPtrArray *hd_usable_counters(bool of_hardware)
{
    GPtrArray *names = hd_perf_general_names();
    for (guint i = names->len; i-- > 0;) {
        hd_counter counter;
        if (!describe(names->pdata[i], &counter) ||
            (counter.event.type != PERF_TYPE_SOFTWARE) != of_hardware || try_event(&counter) != 0)
            g_ptr_array_remove_index(names, i);
    }
    return names;
}

static bool refuse_unknown(const char *name, GError **error)
{
    g_autoptr(GPtrArray) known = hd_perf_general_names();
    const char *others = "The processor's own names need a heddle that is built with libpfm4.";
#if HD_WITH_PFM
    hd_pfm_add_names(known);
    others = hd_pfm_is_loaded()
                 ? "`heddle info` lists what this machine has."
                 : "The processor's own names need libpfm.so.4, which could not be loaded.";
#endif
    g_autofree char *shown = hd_printable(name), *nearest = hd_nearest_words(name, known);
    return hd_fail(error, "there is no counter named '%s'.\nThe nearest are %s. %s", shown, nearest,
                   others);
}

static bool refuse_denied(const hd_counter *counter, GError **error)
{
    g_autofree char *level = NULL;
    g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &level, NULL, NULL);
    int needed = counter->event.in_kernel ? 1 : 2;
    if (level && g_ascii_strtoll(level, NULL, 10) > needed)
        return hd_fail(
            error,
            "the counter %s is denied%s: kernel.perf_event_paranoid is %s.\n"
            "Ask the administrator for `sysctl kernel.perf_event_paranoid=%d`, or leave it out.",
            counter->name, counter->event.in_kernel ? ", as it counts in the kernel" : "",
            g_strstrip(level), needed);
    return hd_fail(error,
                   "the counter %s is denied, though kernel.perf_event_paranoid allows it.\n"
                   "In a container, ask for a seccomp profile that allows perf_event_open.",
                   counter->name);
}

static bool refuse_absent(const hd_counter *counter, int cause, GError **error)
{
    g_autoptr(GPtrArray) hardware = hd_usable_counters(true);
    g_autoptr(GPtrArray) software = hd_usable_counters(false);
    if (hardware->len + software->len == 0)
        return hd_fail(error,
                       "the counter %s cannot be opened: %s.\nThis kernel gives no perf events; "
                       "leave --counters out.",
                       counter->name, g_strerror(cause));
    g_autofree char *nearest = hd_nearest_words(counter->name, hardware->len ? hardware : software);
    return hd_fail(error,
                   hardware->len ? "this machine cannot count %s for a thread.\nThe nearest that "
                                   "it can are %s; `heddle info` lists all."
                                 : "this machine cannot count %s: it shows no hardware counters, "
                                   "like most virtual machines.\n"
                                   "It has software events such as %s; `heddle info` lists all. "
                                   "`--view loops` needs no counter.",
                   counter->name, nearest);
}

bool hd_counter_for(const char *typed, hd_counter *counter, GError **error)
{
    g_autofree char *name = g_ascii_strdown(typed, -1);
    if (strlen(name) >= sizeof counter->name)
        return hd_fail(
            error,
            "the name of a counter may have %zu characters.\nGive its raw code, such as r01c2.",
            sizeof counter->name - 1);
    if (!g_regex_match_simple("^[a-z0-9_.:=,/-]+$", name, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY,
                              0) ||
        !describe(name, counter))
        return refuse_unknown(name, error);
    int cause = try_event(counter);
    if (cause == EACCES || cause == EPERM)
        return refuse_denied(counter, error);
    return cause == 0 || refuse_absent(counter, cause, error);
}

char **hd_split_counters(const char *list)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    /* The parser of options has split a variable's value at every comma. */
    g_autofree char *joined = g_strdelimit(g_strdup(list), HD_LIST_SEPARATOR, ',');
    bool is_inside = false;
    for (const char *start = joined, *at = joined;; at++) {
        is_inside ^= *at == '/';
        if (*at && (is_inside || !strchr(", \t\n", *at)))
            continue;
        if (at > start)
            g_ptr_array_add(names, g_strndup(start, (size_t)(at - start)));
        if (!*at)
            break;
        start = at + 1;
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(g_steal_pointer(&names), FALSE);
}
