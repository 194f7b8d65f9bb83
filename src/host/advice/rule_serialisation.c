/* Ranks have equal work, but each can start only when another has finished. */
#include "core/format/mpi_table.h"
#include "host/advice/chain.h"
#include "host/advice/claims.h"
#include "host/advice/culprits.h"

/* More than a cluster's network needs, so a longer wait is not one for the data to arrive. */
#define SLOWEST_MESSAGE_NS 20e3
#define SLOWEST_BYTE_NS 10.0
/* Sampled times that differ by less than this factor are taken for equal. */
#define SLACK 1.2
/* A rank that waits less than this part of one link's delay starts the chain. */
#define LEAST_WAIT 0.1
#define MOST_LINKS 2
#define MOSTLY 0.7

/* All the ranks' work, laid end to end, fills the run. */
static bool works_one_at_a_time(const hd_facts *facts)
{
    const hd_load *load = &facts->load;
    double ns = (double)load->useful_ns / (double)load->workers * hd_facts_ranks(facts);
    return ns < SLACK * (double)load->runtime_ns && (double)load->runtime_ns < SLACK * ns;
}

/* The path of the MPI call with the most of the metric, or 0. */
static hd_id costliest_call(const hd_paths *paths, const hd_costs *costs, hd_metric_id metric)
{
    g_autoptr(hd_path_roles) roles = hd_path_roles_new(paths);
    g_autofree uint64_t *sums = g_new0(uint64_t, paths->paths->len);
    hd_id best = 0;
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        if (hd_path_function(paths, cost->path)->kind != HD_FRAME_MPI ||
            hd_path_is(roles, cost->path, HD_ROLE_MPI_EDGE))
            continue;
        sums[cost->path] += hd_cost_values(cost)[metric];
        best = sums[cost->path] > sums[best] ? cost->path : best;
    }
    return best;
}

static heddle_mpi_kind kind_of_call(const hd_paths *paths, hd_id call)
{
    heddle_mpi_function function = hd_mpi_function_named(hd_path_function(paths, call)->name);
    return function < HEDDLE_MPI_FUNCTIONS ? hd_mpi_descriptions[function].kind
                                           : HEDDLE_MPI_KIND_OTHER;
}

/* It looks at one line, so that a sweep and the sweep back are not taken for one chain. */
static void set_waits(hd_chain *chain, const hd_loss *waits, hd_id call)
{
    double least_ns = LEAST_WAIT * waits->total_ns / chain->ranks / chain->ranks;
    for (guint i = 0; i < waits->by_rank->len; i++) {
        const hd_rank_loss *part = &g_array_index(waits->by_rank, hd_rank_loss, i);
        if (part->ns < least_ns)
            continue;
        if (part->path == call)
            chain->links[part->rank].wait_ns += part->ns;
        else
            chain->links[part->rank].waits_elsewhere = true;
    }
}

static bool is_ring(const GArray *order)
{
    const int32_t *ranks = (const int32_t *)order->data;
    return order->len > 2 && ranks[0] == ranks[order->len - 1];
}

/* Where ranks lack processors, they also wait for each other to be scheduled. That can look like a
 * ring, but it does not make each rank wait longer than the one before by that one's work. */
static bool holds_without_processors(const hd_load *load, const hd_chain *chain,
                                     const GArray *order)
{
    const int32_t *ranks = (const int32_t *)order->data;
    double work_ns = (double)load->own_ns / chain->ranks;
    bool rises = chain->ranks > 2 && order->len == (guint)chain->ranks;
    for (guint i = 1; rises && i < order->len; i++)
        rises = chain->links[ranks[i]].wait_ns - chain->links[ranks[i - 1]].wait_ns > work_ns / 2;
    return rises;
}

static void add_waiters(const hd_chain *chain, hd_finding *finding)
{
    g_autofree bool *is_awaited = g_new0(bool, chain->ranks);
    for (int32_t rank = 0; rank < chain->ranks; rank++) {
        const hd_chain_link *link = &chain->links[rank];
        if (link->wait_ns > 0)
            hd_rank_set_add(finding->ranks, rank);
        if (link->wait_ns > 0 && link->awaited != HD_NO_RANK)
            is_awaited[link->awaited] = true;
    }
    finding->waits_for = hd_rank_set_new();
    for (int32_t rank = 0; rank < chain->ranks; rank++) {
        if (is_awaited[rank])
            hd_rank_set_add(finding->waits_for, rank);
    }
}

/* The line at which the rank waits: `call` if it waits there at all. */
static hd_id call_of_rank(const hd_loss *waits, int32_t rank, hd_id call)
{
    hd_id found = 0;
    for (guint i = 0; i < waits->by_rank->len; i++) {
        const hd_rank_loss *part = &g_array_index(waits->by_rank, hd_rank_loss, i);
        if (part->rank == rank && (!found || part->path == call))
            found = part->path;
    }
    return found;
}

static void add_links(const hd_facts *facts, const GArray *order, hd_id call, hd_finding *finding)
{
    const int32_t *ranks = (const int32_t *)order->data;
    for (guint i = 1; order->len > 2 && i < MIN(order->len, MOST_LINKS + 1); i++) {
        hd_id own = call_of_rank(&facts->losses->kinds[HD_MESSAGE_WAITS], ranks[i], call);
        hd_finding *entry =
            hd_finding_of_rank(HD_FINDING_RELATED, ranks[i], NULL, hd_stack_at(facts->paths, own));
        hd_finding_say(entry, "waits for rank %d", ranks[i - 1]);
        entry->waits_for = hd_rank_set_of(ranks[i - 1], ranks[i - 1]);
        g_ptr_array_add(finding->related, entry);
    }
}

/* " in sweep" if the waits were mostly for one function, or else "". To be freed. */
static char *work_words(const hd_paths *paths, const hd_loss *loss)
{
    g_autoptr(GArray) places = hd_costly_places(paths, loss->costs, HD_METRIC_IDLE);
    const hd_costly_place *place = (const hd_costly_place *)places->data;
    g_autofree char *function =
        places->len && place->share > 0.5 ? hd_function_words(paths, place->path) : NULL;
    return function ? g_strdup_printf(" in %s", function) : g_strdup("");
}

static hd_finding *finding_of_chain(const hd_facts *facts, const hd_chain *chain,
                                    const GArray *order, hd_id call)
{
    hd_finding *finding =
        hd_finding_new(HD_FINDING_SERIALISATION, NULL, NULL, hd_stack_at(facts->paths, call));
    add_waiters(chain, finding);
    add_links(facts, order, call, finding);
    double wait_ns = 0;
    for (int32_t rank = 0; rank < chain->ranks; rank++)
        wait_ns += chain->links[rank].wait_ns;
    g_autofree char *work = work_words(facts->paths, &facts->losses->kinds[HD_LOSS_CHAIN]);
    g_autofree char *links = hd_chain_words(order);
    g_autofree char *who = hd_ranks_words(finding->ranks);
    bool has_links = order->len > 1, is_one = hd_rank_set_size(finding->ranks) == 1;
    hd_finding_say(finding,
                   "Serialisation: ranks work one after another%s%s%s.\nIn %s, %s %s %s%s.", work,
                   has_links ? ", in the chain " : "", has_links ? links : "",
                   hd_path_function(facts->paths, call)->name, who, is_one ? "waits" : "wait",
                   hd_time_words(wait_ns).text, is_one ? "" : " in all");
    finding->cure = g_strdup("Send before the work that the next rank does not need, or cut the "
                             "work into blocks and send after each.");
    return finding;
}

/* The first ranks of a chain wait again in the collective that ends it, as long as the last ones
 * waited for messages. No cure beats the time that the work needs on the job's processors. */
static double most_saving_ns(const hd_facts *facts, const hd_saving *saving)
{
    double workers = (double)MAX(facts->load.workers, 1);
    double work_ns = (double)facts->load.own_ns / MAX(workers * (1 - saving->preempted), 1);
    return MIN(2 * facts->losses->kinds[HD_MESSAGE_WAITS].total_ns / workers,
               saving->runtime_ns - work_ns);
}

/* With few samples in each step, some of the waits in that collective pass for imbalance. This
 * claims them, as far as even the busiest rank waited, and returns the whole saving. */
static double claim_open_chain(const hd_facts *facts, hd_advice *advice, const hd_saving *saving)
{
    const hd_load *load = &facts->load;
    double workers = (double)load->workers;
    double busiest_wait_ns = saving->runtime_ns - (double)load->most_useful_ns -
                             facts->losses->kinds[HD_LOSS_TRANSFER].total_ns / workers;
    double more_ns = MIN(busiest_wait_ns, most_saving_ns(facts, saving)) - saving->ns;
    more_ns = CLAMP(more_ns, 0, hd_unclaimed_ns(facts, advice, HD_LOSS_LATE_RANK) / workers);
    advice->claimed_ns[HD_LOSS_LATE_RANK] += more_ns * workers;
    return saving->ns + more_ns;
}

static bool judge_messages(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_saving saving = hd_saving_of(facts, advice, HD_LOSS_CHAIN);
    saving.ns = MIN(saving.ns, most_saving_ns(facts, &saving));
    saving.certain_ns = saving.ns; /* until the chain is known */
    if (hd_facts_ranks(facts) < 2 || !hd_saving_is_worth_telling(&saving, HD_USUAL_LEAST_SAVING,
                                                                 advice, HD_FINDING_SERIALISATION))
        return true;
    const hd_loss *waits = hd_loss_with_places(facts, HD_MESSAGE_WAITS, error);
    if (!waits || !hd_loss_with_places(facts, HD_LOSS_CHAIN, error))
        return false;
    hd_id call = costliest_call(facts->paths, waits->costs, HD_METRIC_IDLE);
    if (!call)
        return true;
    heddle_mpi_kind kind = kind_of_call(facts->paths, call);
    g_auto(hd_chain) chain = hd_chain_new(hd_facts_ranks(facts));
    chain.waits_to_send = kind == HEDDLE_MPI_KIND_SEND;
    set_waits(&chain, waits, call);
    if (facts->recording && kind != HEDDLE_MPI_KIND_COLLECTIVE &&
        !hd_mpi_read_matrix(facts->recording, hd_chain_add_traffic, &chain, error))
        return false;
    g_autoptr(GArray) order = hd_chain_order(&chain);
    bool is_alone = works_one_at_a_time(facts);
    double network_ns = chain.messages * SLOWEST_MESSAGE_NS + chain.bytes * SLOWEST_BYTE_NS;
    if (!is_alone || !holds_without_processors(&facts->load, &chain, order))
        saving.certain_ns = 0;
    if (!(is_alone || (order->len > 1 && waits->total_ns > 2 * network_ns)) ||
        !hd_saving_reaches(&saving, HD_USUAL_LEAST_SAVING))
        return true;
    hd_finding *finding = finding_of_chain(facts, &chain, order, call);
    hd_promise(facts, finding, "Working at the same time",
               is_ring(order) ? saving.ns : claim_open_chain(facts, advice, &saving));
    g_ptr_array_add(advice->findings, finding);
    advice->claimed_ns[HD_LOSS_CHAIN] = facts->losses->kinds[HD_LOSS_CHAIN].total_ns;
    return true;
}

/* Ranks that take turns between collectives are each late in their turn. It is no imbalance if all
 * run the same line for equally long, and the job does little else. */
static bool judge_turns(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_saving saving = hd_saving_of(facts, advice, HD_LOSS_LATE_RANK);
    const hd_load *load = &facts->load;
    if (!hd_saving_reaches(&saving, HD_USUAL_LEAST_SAVING) || !works_one_at_a_time(facts) ||
        (double)load->busiest_own_ns * (double)load->workers > SLACK * (double)load->own_ns)
        return true;
    const hd_loss *loss = hd_loss_with_places(facts, HD_LOSS_LATE_RANK, error);
    const hd_costs *costs = loss ? hd_facts_costs(facts, error) : NULL;
    if (!costs)
        return false;
    g_autoptr(GArray) places = hd_costly_places(facts->paths, loss->costs, HD_METRIC_IDLE);
    const hd_costly_place *place = (const hd_costly_place *)places->data;
    hd_id call = costliest_call(facts->paths, costs, HD_METRIC_TIME);
    if (!call || !places->len || place->share < MOSTLY ||
        SLACK * hd_times_at(facts->paths, costs, place).useful_ns < (double)load->useful_ns)
        return true;
    g_autoptr(hd_rank_set) ranks = NULL;
    g_autoptr(hd_finding) work =
        hd_finding_of_loss(HD_FINDING_RELATED, facts->paths, loss, place, &ranks);
    if (hd_rank_set_size(work->ranks) < (uint64_t)hd_facts_ranks(facts))
        return true;
    hd_finding *finding =
        hd_finding_new(HD_FINDING_SERIALISATION, ranks, NULL, hd_stack_at(facts->paths, call));
    finding->waits_for = g_array_ref(ranks);
    g_autofree char *function = hd_function_words(facts->paths, place->path);
    hd_finding_say(finding,
                   "Serialisation: ranks take turns in %s, and only one works at a time.\n"
                   "The others wait in %s.",
                   function, hd_path_function(facts->paths, call)->name);
    hd_promise(facts, finding, "Working at the same time", place->share * saving.ns);
    finding->cure = g_strdup_printf("Let all ranks run %s at once, without the turns.", function);
    hd_finding_say(work, "works here");
    g_ptr_array_add(finding->related, g_steal_pointer(&work));
    g_ptr_array_add(advice->findings, finding);
    return hd_claim_at(facts, advice, place->through, 1, NULL, error);
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    return judge_messages(facts, advice, error) && judge_turns(facts, advice, error);
}

const hd_rule hd_rule_serialisation = {judge};
