#include "host/counters/linux/perf_names.h"

#include <linux/perf_event.h>
#include <string.h>

#define PMU_FOLDER "/sys/bus/event_source/devices"

static const struct {
    const char *name, *alias;
    uint32_t type, config;
} general[] = {
#define HARDWARE(name, alias, id)                           \
    {                                                       \
        name, alias, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id \
    }
#define SOFTWARE(name, alias, id)                           \
    {                                                       \
        name, alias, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id \
    }
    HARDWARE("cycles", "cpu-cycles", CPU_CYCLES),
    HARDWARE("instructions", NULL, INSTRUCTIONS),
    HARDWARE("cache-references", NULL, CACHE_REFERENCES),
    HARDWARE("cache-misses", NULL, CACHE_MISSES),
    HARDWARE("branches", "branch-instructions", BRANCH_INSTRUCTIONS),
    HARDWARE("branch-misses", NULL, BRANCH_MISSES),
    HARDWARE("bus-cycles", NULL, BUS_CYCLES),
    HARDWARE("ref-cycles", NULL, REF_CPU_CYCLES),
    HARDWARE("stalled-cycles-frontend", "idle-cycles-frontend", STALLED_CYCLES_FRONTEND),
    HARDWARE("stalled-cycles-backend", "idle-cycles-backend", STALLED_CYCLES_BACKEND),
    SOFTWARE("page-faults", "faults", PAGE_FAULTS),
    SOFTWARE("minor-faults", NULL, PAGE_FAULTS_MIN),
    SOFTWARE("major-faults", NULL, PAGE_FAULTS_MAJ),
    SOFTWARE("alignment-faults", NULL, ALIGNMENT_FAULTS),
    SOFTWARE("emulation-faults", NULL, EMULATION_FAULTS),
    SOFTWARE("context-switches", "cs", CONTEXT_SWITCHES),
    SOFTWARE("cpu-migrations", "migrations", CPU_MIGRATIONS),
    SOFTWARE("task-clock", NULL, TASK_CLOCK),
    SOFTWARE("cpu-clock", NULL, CPU_CLOCK),
};

/* In the order of the kernel's numbers. */
static const char *const caches[] = {"l1-dcache", "l1-icache", "llc", "dtlb",
                                     "itlb",      "branch",    "node"};
static const char *const operations[][2] = {
    {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
#define CACHE_EVENTS (G_N_ELEMENTS(caches) * G_N_ELEMENTS(operations) * 2)

static char *cache_event(size_t number, uint64_t *config)
{
    size_t result = number % 2, operation = number / 2 % G_N_ELEMENTS(operations);
    size_t cache = number / 2 / G_N_ELEMENTS(operations);
    *config = cache | operation << 8 | result << 16;
    return g_strconcat(caches[cache], "-", operations[operation][result], NULL);
}

GPtrArray *hd_perf_general_names(void)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    uint64_t config;
    for (size_t i = 0; i < G_N_ELEMENTS(general); i++)
        g_ptr_array_add(names, g_strdup(general[i].name));
    for (size_t i = 0; i < CACHE_EVENTS; i++)
        g_ptr_array_add(names, cache_event(i, &config));
    return names;
}

static char *read_pmu_file(const char *pmu, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(PMU_FOLDER, pmu, folder, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

/* A format such as "config:0-7,32-35" says which bits take the value, from its lowest on. */
static bool set_term(const char *pmu, const char *term, hd_perf_event *event)
{
    g_auto(GStrv) parts = g_strsplit(term, "=", 2);
    g_autofree char *format = parts[0] ? read_pmu_file(pmu, "format", parts[0]) : NULL;
    char *rest = NULL;
    uint64_t value = format && parts[1] ? g_ascii_strtoull(parts[1], &rest, 0) : 1;
    if (!format || (rest && *rest) || !g_str_has_prefix(format, "config"))
        return false;
    uint64_t word = g_ascii_strtoull(format + strlen("config"), &rest, 10);
    while (word < G_N_ELEMENTS(event->config) && (*rest == ':' || *rest == ',')) {
        uint64_t bit = g_ascii_strtoull(rest + 1, &rest, 10);
        uint64_t last = *rest == '-' ? g_ascii_strtoull(rest + 1, &rest, 10) : bit;
        for (; bit <= MIN(last, 63); bit++, value >>= 1)
            event->config[word] |= (value & 1) << bit;
    }
    return value == 0;
}

static bool find_in_pmu(const char *pmu, const char *terms, hd_perf_event *event)
{
    g_autofree char *type = read_pmu_file(pmu, "type", NULL);
    g_auto(GStrv) typed = g_strsplit(terms, ",", -1);
    bool is_found = type && *typed;
    *event = (hd_perf_event){.type = type ? (uint32_t)g_ascii_strtoull(type, NULL, 10) : 0};
    for (char **term = typed; is_found && *term; term++) {
        g_autofree char *meaning = read_pmu_file(pmu, "events", *term);
        g_auto(GStrv) meant = g_strsplit(meaning ? meaning : *term, ",", -1);
        for (char **each = meant; is_found && *each; each++)
            is_found = set_term(pmu, *each, event);
    }
    return is_found;
}

/* perf also takes a PMU's event without the PMU's name. */
static bool find_in_any_pmu(const char *name, hd_perf_event *event)
{
    g_autoptr(GDir) folder = g_dir_open(PMU_FOLDER, 0, NULL);
    for (const char *pmu; folder && (pmu = g_dir_read_name(folder));) {
        g_autofree char *meaning = read_pmu_file(pmu, "events", name);
        if (meaning && find_in_pmu(pmu, name, event))
            return true;
    }
    return false;
}

bool hd_perf_name_find(const char *name, hd_perf_event *event)
{
    for (size_t i = 0; i < G_N_ELEMENTS(general); i++) {
        *event = (hd_perf_event){.type = general[i].type, .config = {general[i].config}};
        if (strcmp(name, general[i].name) == 0 || g_strcmp0(name, general[i].alias) == 0)
            return true;
    }
    *event = (hd_perf_event){.type = PERF_TYPE_HW_CACHE};
    for (size_t i = 0; i < CACHE_EVENTS; i++) {
        g_autofree char *known = cache_event(i, &event->config[0]);
        if (strcmp(name, known) == 0)
            return true;
    }
    if (g_regex_match_simple("^r[0-9a-f]{1,16}$", name, 0, 0)) {
        *event = (hd_perf_event){.type = PERF_TYPE_RAW,
                                 .config = {g_ascii_strtoull(name + 1, NULL, 16)}};
        return true;
    }
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    if (g_strv_length(parts) == 3 && !*parts[2])
        return find_in_pmu(parts[0], parts[1], event);
    return g_strv_length(parts) == 1 && find_in_any_pmu(name, event);
}
