#include "host/advice/culprits.h"

#include "host/advice/claims.h"

/* A finding names the ranks that have this part of the worst one's loss at its place. */
#define RANK_SHARE 0.3
#define MOST_OTHER_PLACES 8
/* A place is told if its own saving is this part of what the whole loss must reach. */
#define PLACE_SHARE 0.6
/* Of the work at a place. */
#define MOST_JITTER 0.3
/* A busy sibling, or a neighbour on a virtual machine's host, slows a core by up to this factor for
 * seconds on end. No clock shows that. */
#define MOST_SLOWING 1.5
/* Such a neighbour also takes the core away, and the next wait makes up for that. */
#define MOST_PAUSED_SHARE 0.15
#define LONGEST_SLOWING_NS 10e9
#define MOSTLY 0.7
/* Sharing work means nothing on one processor, so such advice is for a run with a second. */
#define FEWEST_SHARERS 2

typedef struct {
    const hd_paths *paths;
    const hd_loss *loss;
    hd_finding_kind kind;
} diagnosis;

static hd_rank_set *ranks_behind(const diagnosis *found, const hd_id *through)
{
    g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(hd_rank_loss));
    double worst_ns = 0;
    for (guint i = 0; i < found->loss->by_rank->len; i++) {
        const hd_rank_loss *part = &g_array_index(found->loss->by_rank, hd_rank_loss, i);
        if (!ranks->len || g_array_index(ranks, hd_rank_loss, ranks->len - 1).rank != part->rank)
            g_array_append_vals(ranks, &(hd_rank_loss){.rank = part->rank}, 1);
        hd_rank_loss *sum = &g_array_index(ranks, hd_rank_loss, ranks->len - 1);
        /* A rank's few paths may all lie elsewhere; then its whole loss decides. */
        sum->ns += part->ns * (through[part->path] ? 1 : 1e-6);
        worst_ns = MAX(worst_ns, sum->ns);
    }
    hd_rank_set *set = hd_rank_set_new();
    for (guint i = 0; i < ranks->len; i++) {
        if (g_array_index(ranks, hd_rank_loss, i).ns >= RANK_SHARE * worst_ns)
            hd_rank_set_add(set, g_array_index(ranks, hd_rank_loss, i).rank);
    }
    return set;
}

/* Takes out of `ranks` those that are known to have lost time at `*path`. If there are none, it
 * tries the first path of the node at which one did. Returns them. */
static hd_rank_set *take_ranks_at(const diagnosis *found, const hd_id *through, hd_id *path,
                                  hd_rank_set **ranks)
{
    hd_rank_set *there = hd_rank_set_new();
    const GArray *parts = found->loss->by_rank;
    hd_id first = 0;
    for (guint i = 0; i < parts->len; i++) {
        const hd_rank_loss *part = &g_array_index(parts, hd_rank_loss, i);
        hd_id own = hd_rank_set_contains(*ranks, part->rank) ? through[part->path] : 0;
        first = first ? first : own;
        if (own && own == *path)
            hd_rank_set_add(there, part->rank);
    }
    hd_rank_set *rest = hd_rank_set_without(*ranks, there);
    g_array_unref(*ranks);
    *ranks = rest;
    if (there->len || !first)
        return there;
    g_array_unref(there);
    *path = first;
    return take_ranks_at(found, through, path, ranks);
}

static bool is_one_ranks(const hd_loss *loss)
{
    const GArray *parts = loss->by_rank;
    return parts->len && g_array_index(parts, hd_rank_loss, 0).rank ==
                             g_array_index(parts, hd_rank_loss, parts->len - 1).rank;
}

/* Ranks that lose time in the same function by another way become related entries. */
static hd_finding *place_ranks(const diagnosis *found, const hd_id *through, hd_id path,
                               const hd_rank_set *ranks)
{
    g_autoptr(hd_rank_set) rest = hd_rank_set_new();
    hd_rank_set_add_all(rest, ranks);
    g_autoptr(hd_rank_set) there = is_one_ranks(found->loss)
                                       ? g_steal_pointer(&rest)
                                       : take_ranks_at(found, through, &path, &rest);
    hd_finding *finding = hd_finding_new(found->kind, there, NULL, hd_stack_at(found->paths, path));
    while (rest && rest->len && finding->related->len < MOST_OTHER_PLACES) {
        hd_id other = 0;
        g_autoptr(hd_rank_set) others = take_ranks_at(found, through, &other, &rest);
        if (!others->len)
            break;
        g_ptr_array_add(finding->related, hd_finding_new(HD_FINDING_RELATED, others, "also here",
                                                         hd_stack_at(found->paths, other)));
    }
    return finding;
}

hd_finding *hd_finding_of_loss(hd_finding_kind kind, const hd_paths *paths, const hd_loss *loss,
                               const hd_costly_place *place, hd_rank_set **ranks)
{
    diagnosis found = {paths, loss, kind};
    *ranks = ranks_behind(&found, place->through);
    return place_ranks(&found, place->through, place->path, *ranks);
}

/* How many of the workers can run at once. Work that is shared among more takes no less time. */
static double most_running(const hd_facts *facts)
{
    double workers = (double)facts->load.workers;
    const hd_misplacement *crowding =
        facts->placement ? &facts->placement->kinds[HD_MISPLACED_OVERSUBSCRIBED] : NULL;
    if (!crowding || !crowding->hosts || crowding->hosts < facts->placement->hosts)
        return workers;
    double share = (double)hd_mask_count(&crowding->worst.processors) / crowding->worst.threads;
    return MIN(MAX(share * workers, FEWEST_SHARERS), workers);
}

/* Blame is an estimate, but no cure saves more than the time that is spent at the place. */
static double bounded_saving(const hd_culprit *culprit, double sharers)
{
    double most_ns = culprit->times.all_ns * (sharers - 1) / sharers;
    return culprit->times.all_ns > 0 ? MIN(culprit->saving_ns, most_ns) : culprit->saving_ns;
}

/* NULL if the place is not worth telling. */
static hd_finding *finding_at(hd_culprit culprit, double least_ns, hd_finding_kind kind,
                              hd_culprit_describer *describe)
{
    const hd_facts *facts = culprit.facts;
    if (bounded_saving(&culprit, (double)facts->load.workers) < least_ns)
        return NULL;
    culprit.saving_ns = bounded_saving(&culprit, most_running(facts));
    g_autoptr(hd_rank_set) ranks = NULL;
    g_autoptr(hd_finding) finding = hd_finding_of_loss(
        kind, facts->paths, &facts->losses->kinds[culprit.of_all->kind], culprit.place, &ranks);
    g_autofree char *function = hd_function_words(facts->paths, culprit.place->path);
    culprit.function = function;
    culprit.ranks = ranks;
    return describe(&culprit, finding) ? g_steal_pointer(&finding) : NULL;
}

bool hd_name_culprits(const hd_facts *facts, hd_advice *advice, const hd_saving *saving,
                      double least_share, hd_finding_kind kind, hd_culprit_describer *describe,
                      GError **error)
{
    if (!hd_saving_is_worth_telling(saving, least_share, advice, kind))
        return true;
    const hd_loss *loss = hd_loss_with_places(facts, saving->kind, error);
    const hd_costs *costs = loss ? hd_facts_costs(facts, error) : NULL;
    if (!costs)
        return false;
    g_autoptr(GArray) places = hd_costly_places(facts->paths, loss->costs, HD_METRIC_IDLE);
    for (guint i = 0; i < places->len; i++) {
        const hd_costly_place *place = &g_array_index(places, hd_costly_place, i);
        hd_culprit culprit = {
            .facts = facts,
            .of_all = saving,
            .place = place,
            .times = hd_times_at(facts->paths, costs, place),
            .resting = hd_resting_shares_at(facts->paths, costs, loss->costs, place),
            .lost_ns = place->share * hd_unclaimed_ns(facts, advice, saving->kind),
            .saving_ns = place->share * saving->ns};
        hd_finding *finding =
            finding_at(culprit, PLACE_SHARE * least_share * saving->runtime_ns, kind, describe);
        if (finding)
            g_ptr_array_add(advice->findings, finding);
    }
    advice->claimed_ns[saving->kind] = loss->total_ns;
    return true;
}

bool hd_is_more_than_jitter(const hd_culprit *culprit)
{
    return culprit->lost_ns >= MOST_JITTER * culprit->times.useful_ns;
}

bool hd_may_be_slower_processor(const hd_culprit *culprit, double late, double all)
{
    double usual_ns = culprit->times.useful_ns / (all - late + MOST_SLOWING * late);
    double delay_ns =
        MAX((MOST_SLOWING - 1) * usual_ns, MOST_PAUSED_SHARE * culprit->of_all->runtime_ns);
    return culprit->of_all->runtime_ns < LONGEST_SLOWING_NS &&
           culprit->lost_ns < (all - late) * delay_ns;
}

bool hd_is_blocked(const hd_culprit *culprit)
{
    return culprit->resting.asleep + culprit->resting.blocked > MOSTLY;
}

bool hd_describe_sleeper(const hd_culprit *culprit, const char *who, double waiters,
                         hd_finding *finding)
{
    const hd_place_times *times = &culprit->times;
    bool sleeps = times->sleep_ns > MOSTLY * times->useful_ns || culprit->resting.asleep > MOSTLY;
    if (!sleeps || waiters < 1)
        return false;
    finding->cause = HD_CAUSE_SLEEP;
    hd_finding_say(finding, "%s others waiting by sleeping in %s.\nThey wait %s in all.", who,
                   culprit->function, hd_time_words(culprit->lost_ns).text);
    hd_promise(culprit->facts, finding, "Not sleeping",
               MIN(culprit->lost_ns / waiters, times->sleep_ns));
    finding->cure = g_strdup_printf(
        "Remove the sleep in %s, or wait for the event that it stands for.", culprit->function);
    return true;
}
