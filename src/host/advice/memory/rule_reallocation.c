/* Memory is given back to the kernel and faulted in again, step after step. */
#include "core/base/attributes.h"
#include "core/base/classifier.h"
#include "core/metrics/list.h"
#include "host/advice/memory/memory_facts.h"
#include "host/advice/places.h"
#include "host/advice/savings.h"
#include "host/advice/words.h"
#include "host/memory/history.h"

#include <string.h>

/* A process repeats itself if it faults in, or gives back, this many times its peak. Huge pages
 * take few faults, so the same holds if faults take that many times as long as those that raised
 * the peak. */
#define LEAST_REPEATS 2.5
/* Freeing a page takes a fair part of the time that faulting it in does. */
#define LEAST_RELEASE_SHARE 0.02
#define MOST_RELEASE_FRAMES 10
/* No block in the heap of a thread other than the first can be larger. */
#define THREAD_HEAP_BYTES (64 << 20)
/* Where faults are not timed, no kernel handles one faster than this. */
#define LEAST_FAULT_NS 250
#define LEAST_UNTIMED_NS (50.0 * HD_MILLISECOND)

static bool repeats(const hd_memory_use *use)
{
    double cycled_bytes =
        MAX((double)use->faults * (double)use->page_bytes, (double)use->fallen_bytes);
    return !hd_use_swaps(use) &&
           (cycled_bytes > LEAST_REPEATS * (double)use->peak_bytes ||
            (double)use->refault_ns > LEAST_REPEATS * (double)use->filling_ns);
}

static bool names_a_release(const char *name)
{
    static const char *const calls[] = {"munmap", "brk", "madvise", "mremap"};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        if (strstr(name, calls[i]))
            return true;
    }
    return false;
}

/* The outermost call near the end of `path` that gives memory back, or 0. glibc has several names
 * for each such call, and MPI libraries put wrappers of their own around them. */
static hd_id release_on(const hd_paths *paths, hd_id path)
{
    hd_id release = 0;
    for (int depth = 0; path && depth < MOST_RELEASE_FRAMES; depth++) {
        const hd_function *function = hd_path_function(paths, path);
        if (names_a_release(function->name) &&
            hd_classify_module(function->module) & (HD_CLASS_LIBC | HD_CLASSES_OF_MPI))
            release = path;
        path = hd_paths_path(paths, path)->parent;
    }
    return release;
}

/* glibc's settings reach neither another allocator nor the program's own calls. */
static bool is_called_by_malloc(const hd_paths *paths, hd_id release)
{
    hd_id caller = hd_paths_path(paths, release)->parent;
    return caller && hd_classify_module(hd_path_function(paths, caller)->module) == HD_CLASS_LIBC;
}

static bool is_on_later_thread(const hd_paths *paths, hd_id physical)
{
    while (physical && hd_paths_path(paths, physical)->parent)
        physical = hd_paths_path(paths, physical)->parent;
    return physical &&
           hd_classify_module(hd_path_function(paths, physical)->module) == HD_CLASS_LIBC;
}

typedef struct {
    double refault_ns, kernel_ns, faults, peak_bytes, fallen_bytes;
    double release_ns, malloc_ns; /* the second is a part of the first */
    double thread_unmap_ns;       /* likewise: malloc unmaps on a thread other than the first */
    uint64_t most_bytes;          /* the highest peak */
    hd_id release_path;
} evidence;

static evidence sum_of(const GPtrArray *uses)
{
    evidence sum = {0};
    for (guint i = 0; i < uses->len; i++) {
        const hd_memory_use *use = uses->pdata[i];
        sum.refault_ns += (double)use->refault_ns;
        sum.kernel_ns += (double)use->kernel_ns;
        sum.faults += (double)use->faults;
        sum.peak_bytes += (double)use->peak_bytes;
        sum.most_bytes = MAX(sum.most_bytes, use->peak_bytes);
        sum.fallen_bytes += (double)use->fallen_bytes;
    }
    return sum;
}

/* Returns the paths at which memory is given back or faulted in again. */
static hd_id *add_releases(const hd_facts *facts, const hd_costs *costs, hd_metric_id refault,
                           evidence *sum)
{
    hd_id *chosen = g_new0(hd_id, facts->paths->paths->len);
    uint64_t most_ns = 0;
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        hd_id release = cost->cpu_ns ? release_on(facts->paths, cost->path) : 0;
        if (release || hd_cost_amount(costs, cost, refault) > 0)
            chosen[cost->path] = cost->path;
        if (!release)
            continue;
        sum->release_ns += (double)cost->cpu_ns;
        sum->malloc_ns += is_called_by_malloc(facts->paths, release) ? (double)cost->cpu_ns : 0;
        if (strstr(hd_path_function(facts->paths, release)->name, "munmap") &&
            is_on_later_thread(facts->paths, cost->physical))
            sum->thread_unmap_ns += (double)cost->cpu_ns;
        if (cost->cpu_ns > most_ns) {
            most_ns = cost->cpu_ns;
            sum->release_path = hd_paths_path(facts->paths, release)->parent;
        }
    }
    return chosen;
}

static void add_cure(const evidence *sum, const char *function, hd_finding *finding)
{
    g_autofree char *where = function ? g_strconcat(" that ", function, " fills", NULL) : NULL;
    if (2 * sum->malloc_ns < sum->release_ns) {
        finding->cure = g_strdup_printf("Keep the memory%s mapped, and use it again in each step.",
                                        where ? where : "");
        return;
    }
    finding->cure = g_strdup_printf("Allocate the blocks%s only once, or have malloc keep them.",
                                    where ? where : "");
    /* No block gets a mapping of its own, the heap never shrinks, and nor do threads' heaps. */
    hd_finding_add_setting(finding, "MALLOC_MMAP_MAX_", "0");
    hd_finding_add_setting(finding, "MALLOC_TRIM_THRESHOLD_", "68719476736");
    hd_finding_add_setting(finding, "MALLOC_TOP_PAD_", "67108864");
    /* Only the first thread's heap can hold the largest blocks, so all threads must share it. */
    if (2 * sum->thread_unmap_ns > sum->release_ns && sum->most_bytes > THREAD_HEAP_BYTES)
        hd_finding_add_setting(finding, "MALLOC_ARENA_MAX", "1");
}

static hd_finding *describe(const hd_facts *facts, const GPtrArray *uses, const hd_costs *costs,
                            const evidence *sum, double saving_ns)
{
    g_autofree char *function = NULL;
    const hd_metric *metric = saving_ns > 0 ? &hd_metric_refault : &hd_metric_faults;
    hd_finding *finding = hd_paging_finding(
        facts, uses, costs, hd_metrics_find(facts->metrics, metric->name), &function);
    g_autoptr(hd_rank_set) ranks = hd_ranks_of_uses(uses);
    g_autofree char *owner = hd_memory_owner_words(facts, ranks);
    g_autofree char *cost = saving_ns > 0 ? NULL
                                          : g_strdup_printf(" The kernel took %s in all.",
                                                            hd_time_words(sum->kernel_ns).text);
    finding->cause = HD_CAUSE_REALLOCATION;
    hd_finding_say(finding,
                   "Paging: memory is given back and faulted in again%s%s.\n"
                   "%c%s had %s for a peak of %s.%s",
                   function ? ", most of all in " : "", function ? function : "",
                   g_ascii_toupper(*owner), owner + 1,
                   hd_count_of((uint64_t)sum->faults, "page fault").text,
                   hd_bytes((uint64_t)sum->peak_bytes).text, cost ? cost : "");
    if (saving_ns > 0)
        hd_promise(facts, finding, "Keeping it", saving_ns);
    add_cure(sum, function, finding);
    /* The sums over ranks do not say whose path this is. */
    if (sum->release_path)
        g_ptr_array_add(
            finding->related,
            hd_finding_new(
                HD_FINDING_RELATED, uses->len == 1 ? ranks : NULL, "given back here",
                hd_stack_at(facts->paths, hd_past_standard_code(facts->paths, sum->release_path))));
    return finding;
}

/* Before Linux 5.10 no tick finds a thread in a fault, so only the counts can tell. */
static bool is_costly_by_count(const hd_facts *facts, const evidence *sum)
{
    double least_ns =
        MIN(sum->kernel_ns, sum->faults * LEAST_FAULT_NS) / (double)MAX(facts->load.workers, 1);
    return sum->refault_ns == 0 && sum->fallen_bytes >= sum->peak_bytes &&
           least_ns >=
               MAX(HD_USUAL_LEAST_SAVING / 2 * (double)facts->load.runtime_ns, LEAST_UNTIMED_NS);
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    g_autoptr(GPtrArray) uses = hd_uses_where(facts, repeats);
    evidence sum = sum_of(uses);
    if (facts->memory)
        hd_advice_rule_out(advice, HD_FINDING_PAGING);
    /* All other workers can at most have waited for each fault. */
    if (!uses->len || MAX(sum.refault_ns, sum.kernel_ns) <
                          HD_USUAL_LEAST_SAVING / 2 * (double)facts->load.runtime_ns)
        return true;
    const hd_costs *costs = hd_facts_costs(facts, error);
    if (!costs)
        return false;
    g_autofree hd_id *chosen =
        add_releases(facts, costs, hd_metrics_find(facts->metrics, hd_metric_refault.name), &sum);
    /* Faults also repeat for other reasons, such as the copies after a fork. */
    bool gives_back = sum.release_ns > LEAST_RELEASE_SHARE * sum.refault_ns ||
                      sum.fallen_bytes >= 2 * sum.peak_bytes;
    double saving_ns = 0;
    if (gives_back && sum.refault_ns > 0 &&
        !hd_claim_own_loss(facts, advice, chosen,
                           sum.refault_ns + MIN(sum.release_ns, sum.refault_ns), &saving_ns, error))
        return false;
    if (saving_ns > 0 || is_costly_by_count(facts, &sum))
        g_ptr_array_add(advice->findings, describe(facts, uses, costs, &sum, saving_ns));
    else if (!gives_back)
        hd_advice_leave_open(advice, HD_FINDING_PAGING);
    return true;
}

const hd_rule hd_rule_reallocation = {judge};
