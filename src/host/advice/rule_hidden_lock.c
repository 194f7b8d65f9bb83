/* Threads wait for a lock whose holder no wrapper sees: one inside libc, or the program's own spin
 * lock or futex. The place is therefore the code that wanted it. */
#include "core/base/classifier.h"
#include "host/advice/claims.h"
#include "host/advice/culprits.h"

#include <string.h>

/* A saving is promised if its upper bound is no more than this many times its lower. */
#define WIDEST_BOUNDS 1.5
/* A place is told if its own loss is this part of what the whole must reach. */
#define PLACE_SHARE 0.6

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    const char *const *names; /* parts of the names of libc's functions that take it */
    const char *lock, *remedy, *cure;
    bool call_goes; /* The cure removes nearly all of the call's time, not just its waits. */
} lock_kind;

enum {
    OTHER_IN_LIBC = 4,
    OWN,
    KINDS
};

static const lock_kind kinds[KINDS] = {
    {NAMES("rand"), "the lock of libc's random numbers", "A generator for each thread",
     "Give each thread its own seed and call `rand_r(&seed)`, or its own `thread_local "
     "std::mt19937`.",
     true},
    {NAMES("alloc", "free", "memalign", "operator new", "operator delete"),
     "the lock of a malloc arena", "Sharing no arena",
     "Reuse blocks, free each on the thread that made it, and `unset MALLOC_ARENA_MAX`; or link "
     "with `-ljemalloc`.",
     false},
    {NAMES("printf", "scanf", "puts", "putc", "gets", "getc", "getline", "getdelim", "fwrite",
           "fread", "fflush", "fseek", "ftell", "flockfile"),
     "the lock of a stdio stream", "A stream for each thread",
     "Give each thread its own FILE, or collect its text in a buffer of its own and write that in "
     "large pieces.",
     false},
    {NAMES("localtime", "gmtime", "mktime", "ctime", "tz"), "the lock of libc's time zone",
     "Converting less often", "Convert the time once for each second, and reuse the result.",
     false},
    [OTHER_IN_LIBC] = {NULL, "a lock inside libc", "Avoiding it",
                       "Make that call less often, or use a form of it that keeps its state in "
                       "each thread.",
                       false},
    [OWN] = {NULL, "a spin lock or futex", "Holding it less",
             "Move the work out of the lock, or give each thread its own data and combine them "
             "afterwards.",
             false}};

typedef struct {
    int kind;
    hd_id caller; /* the code that called libc, or the user's own above that */
} lock_call;

static int kind_named(const char *function)
{
    for (int kind = 0; kind < OTHER_IN_LIBC; kind++) {
        for (const char *const *name = kinds[kind].names; *name; name++) {
            if (strstr(function, *name))
                return kind;
        }
    }
    return OTHER_IN_LIBC;
}

/* The innermost name decides, since a stream may wait in malloc. A stripped libc still names the
 * function that was called. */
static lock_call call_at(const hd_paths *paths, hd_id path)
{
    int kind = OWN;
    for (; hd_paths_path(paths, path)->parent; path = hd_paths_path(paths, path)->parent) {
        const hd_function *function = hd_path_function(paths, path);
        if (!function->module[0] && function->kind != HD_FRAME_REGION)
            continue;
        hd_code_class code_class = hd_classify_module(function->module);
        if (!(code_class & HD_CLASSES_STANDARD))
            break;
        if (kind == OTHER_IN_LIBC || (kind == OWN && code_class == HD_CLASS_LIBC))
            kind = kind_named(function->name);
    }
    return (lock_call){kind, hd_users_path(paths, path)};
}

/* The work that the lock slows down, as its word goes from cache to cache: that inside the same
 * calls of libc, or for the program's own lock that of the function which takes it. */
static double slowed_work_ns(const hd_paths *paths, const hd_costs *costs,
                             const hd_costly_place *place, int kind)
{
    double sum_ns = 0;
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        if (cost->state != HD_STATE_WORK || !place->through[cost->path])
            continue;
        lock_call call = call_at(paths, cost->path);
        if (call.kind == kind && (kind != OWN || call.caller == place->through[cost->path]))
            sum_ns += (double)cost->cpu_ns;
    }
    return sum_ns;
}

static hd_finding *finding_at(const hd_facts *facts, const hd_costs *costs,
                              const hd_costly_place *place, int kind, double lost_ns)
{
    const lock_kind *lock = &kinds[kind];
    g_autoptr(hd_rank_set) ranks = NULL;
    hd_finding *finding = hd_finding_of_loss(HD_FINDING_CONTENTION, facts->paths,
                                             &facts->losses->kinds[HD_LOSS_LOCK], place, &ranks);
    g_autofree char *function = hd_function_words(facts->paths, place->path);
    finding->cause = HD_CAUSE_LOCK;
    finding->cure = g_strdup(lock->cure);
    hd_finding_say(finding, "Contention: threads in %s wait for %s.\nThey lose %s in all.",
                   function, lock->lock, hd_time_words(lost_ns).text);
    /* The waits go for certain, and the slowed work at best. */
    double most_ns = lost_ns + slowed_work_ns(facts->paths, costs, place, kind);
    double workers = (double)facts->load.workers;
    if (lock->call_goes)
        hd_promise(facts, finding, lock->remedy, most_ns / workers);
    else if (most_ns <= WIDEST_BOUNDS * lost_ns)
        hd_promise(facts, finding, lock->remedy, (lost_ns + most_ns) / 2 / workers);
    return finding;
}

/* Threads come to one lock by different calls, as when the first one works beside those that it
 * started. The cure is one, so the places in one function are too. */
static void join_places(const hd_paths *paths, GArray *places)
{
    for (guint i = places->len; i-- > 1;) {
        const hd_costly_place *later = &g_array_index(places, hd_costly_place, i);
        hd_costly_place *first = &g_array_index(places, hd_costly_place, 0);
        while (hd_path_function(paths, first->path) != hd_path_function(paths, later->path))
            first++;
        if (first == later)
            continue;
        first->share += later->share;
        for (hd_id path = 0; path < paths->paths->len; path++)
            first->through[path] = MAX(first->through[path], later->through[path]);
        g_array_remove_index(places, i);
    }
}

/* `waits` has the loss as `idle_ns`, at each lock's callers. */
static bool judge_kind(const hd_facts *facts, hd_advice *advice, const hd_costs *waits, int kind,
                       double lost_ns, GError **error)
{
    hd_saving saving = hd_saving_of_time(facts, lost_ns);
    /* A preempted holder lengthens the waits for its lock, but makes none where none is held. */
    saving.doubtful_ns = saving.preempted * saving.ns;
    if (!hd_saving_is_worth_telling(&saving, HD_USUAL_LEAST_SAVING, advice, HD_FINDING_CONTENTION))
        return true;
    const hd_costs *costs = hd_facts_costs(facts, error);
    if (!costs)
        return false;
    g_autoptr(GArray) places = hd_costly_places(facts->paths, waits, HD_METRIC_IDLE);
    join_places(facts->paths, places);
    for (guint i = 0; i < places->len; i++) {
        const hd_costly_place *place = &g_array_index(places, hd_costly_place, i);
        if (place->share * saving.ns >= PLACE_SHARE * HD_USUAL_LEAST_SAVING * saving.runtime_ns)
            g_ptr_array_add(advice->findings,
                            finding_at(facts, costs, place, kind, place->share * lost_ns));
    }
    return true;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    double left_ns = hd_unclaimed_ns(facts, advice, HD_LOSS_LOCK), all_ns = 0;
    hd_saving most = hd_saving_of_time(facts, left_ns);
    if (left_ns <= 0 || most.ns < HD_USUAL_LEAST_SAVING * most.runtime_ns)
        return true;
    const hd_loss *loss = hd_loss_with_places(facts, HD_LOSS_LOCK, error);
    if (!loss)
        return false;
    g_autofree hd_id *is_hidden = g_new0(hd_id, facts->paths->paths->len);
    g_autoptr(GPtrArray) waits = g_ptr_array_new_with_free_func((GDestroyNotify)hd_costs_unref);
    double lost_ns[KINDS] = {0};
    for (int kind = 0; kind < KINDS; kind++)
        g_ptr_array_add(waits, hd_costs_new(HD_BASIC_METRICS));
    for (guint i = 0; i < loss->costs->len; i++) {
        const hd_cost *cost = hd_cost_at(loss->costs, i);
        all_ns += (double)cost->idle_ns;
        if (!cost->idle_ns ||
            hd_path_function(facts->paths, cost->path)->marker != HD_MARKER_LOCK_WAIT)
            continue;
        lock_call call = call_at(facts->paths, cost->path);
        is_hidden[cost->path] = true;
        lost_ns[call.kind] += (double)cost->idle_ns;
        hd_costs_append(waits->pdata[call.kind],
                        &(hd_cost){.path = call.caller, .idle_ns = cost->idle_ns});
    }
    for (int kind = 0; kind < KINDS; kind++) {
        if (lost_ns[kind] > 0 && !judge_kind(facts, advice, waits->pdata[kind], kind,
                                             lost_ns[kind] * left_ns / all_ns, error))
            return false;
    }
    return hd_claim_at(facts, advice, is_hidden, 1, NULL, error);
}

const hd_rule hd_rule_hidden_lock = {judge};
