#include "host/blame/rank_blame.h"

#include "host/blame/late_exchanges.h"
#include "host/blame/late_rounds.h"

#include <math.h>

struct hd_rank_blame {
    hd_path_roles *roles;
    hd_activities *activities;
    hd_late_rounds *rounds;
    hd_late_exchanges *exchanges;
    GArray *numbers; /* scratch: uint32_t by activity, all 0 between processes */
};

/* A cost outside MPI, which can take blame. */
typedef struct {
    hd_cost *cost;
    hd_id id;          /* of its activity */
    uint32_t activity; /* numbered from 1 among those of the process */
    double blamed_ns;
} target;

typedef struct {
    GArray *targets;
    GArray *numbers;
    GArray *time_ns; /* double, by number; at 0 that of all */
} blameable;

hd_rank_blame *hd_rank_blame_new(hd_path_roles *roles, int32_t ranks)
{
    hd_activities *activities = hd_activities_new(roles->paths);
    hd_rank_blame *blame = g_new(hd_rank_blame, 1);
    *blame = (hd_rank_blame){roles, activities, hd_late_rounds_new(activities, ranks),
                             hd_late_exchanges_new(activities, ranks),
                             g_array_new(FALSE, TRUE, sizeof(uint32_t))};
    return blame;
}

void hd_rank_blame_free(hd_rank_blame *blame)
{
    hd_late_rounds_free(blame->rounds);
    hd_late_exchanges_free(blame->exchanges);
    hd_activities_free(blame->activities);
    g_array_unref(blame->numbers);
    g_free(blame);
}

hd_activities *hd_rank_blame_activities(hd_rank_blame *blame)
{
    return blame->activities;
}

void hd_rank_charges_clear(hd_rank_charges *charges)
{
    g_clear_pointer(&charges->late, g_array_unref);
    g_clear_pointer(&charges->chain, g_array_unref);
    g_clear_pointer(&charges->waits, g_array_unref);
    g_clear_pointer(&charges->transfer, g_array_unref);
}

void hd_rank_blame_survey(hd_rank_blame *blame, const hd_rank_waits *waits)
{
    hd_late_rounds_survey(blame->rounds, waits);
    hd_late_exchanges_survey(blame->exchanges, waits, hd_late_rounds_stay_ns(blame->rounds, waits));
}

void hd_rank_blame_put(const hd_rank_blame *blame, GByteArray *bytes)
{
    hd_late_rounds_put(blame->rounds, bytes);
    hd_late_exchanges_put(blame->exchanges, bytes);
}

void hd_rank_blame_take(hd_rank_blame *blame, hd_buffer *buffer)
{
    /* The other survey may name the activity of any path. */
    hd_activity_of(blame->activities, blame->roles->paths->paths->len - 1);
    hd_late_rounds_take(blame->rounds, buffer);
    hd_late_exchanges_take(blame->exchanges, buffer);
}

static GPtrArray *program_costs(hd_path_roles *roles, GArray *threads, bool in_mpi)
{
    GPtrArray *chosen = g_ptr_array_new();
    for (guint t = 0; t < threads->len; t++) {
        const hd_thread_profile *thread = &g_array_index(threads, hd_thread_profile, t);
        for (guint i = 0; !(thread->flags & HD_THREAD_MPI_HELPER) && i < thread->costs->len; i++) {
            hd_cost *cost = hd_cost_at(thread->costs, i);
            if (cost->path && hd_is_communication(roles, cost->path, cost->state) == in_mpi &&
                !hd_path_is(roles, cost->path, HD_ROLE_MPI_EDGE))
                g_ptr_array_add(chosen, cost);
        }
    }
    return chosen;
}

static void add_charge(GArray *charges, const hd_cost *cost, double ns)
{
    hd_cost charge = {.path = cost->path, .physical = cost->physical, .idle_ns = llround(ns)};
    if (charge.idle_ns)
        g_array_append_val(charges, charge);
}

/* `waited_ns` is of the calls that are rounds at index 1, and of the others at 0. */
static void discharge_waits(hd_path_roles *roles, GArray *threads, const double waited_ns[2],
                            const hd_rank_charges *charges)
{
    g_autoptr(GPtrArray) calls = program_costs(roles, threads, true);
    double time_ns[2] = {1, 1};
    for (guint i = 0; i < calls->len; i++) {
        const hd_cost *cost = g_ptr_array_index(calls, i);
        time_ns[hd_path_is(roles, cost->path, HD_ROLE_MPI_ROUND)] += (double)cost->time_ns;
    }
    /* Rounds that were left to the totals show as a wait that the other calls cannot hold. */
    double spilt_ns = MAX(waited_ns[0] - time_ns[0], 0);
    for (guint i = 0; i < calls->len; i++) {
        hd_cost *cost = g_ptr_array_index(calls, i);
        bool round = hd_path_is(roles, cost->path, HD_ROLE_MPI_ROUND);
        double kept = CLAMP(1 - (waited_ns[round] + round * spilt_ns) / time_ns[round], 0, 1);
        add_charge(charges->transfer, cost, kept * (double)(cost->time_ns + cost->idle_ns));
        if (!round)
            add_charge(charges->waits, cost, (1 - kept) * (double)(cost->time_ns + cost->idle_ns));
        cost->idle_ns = (uint64_t)(kept * (double)cost->idle_ns);
    }
}

static uint32_t *number_of(const blameable *list, hd_id activity)
{
    if (activity >= list->numbers->len)
        g_array_set_size(list->numbers, activity + 1);
    return &g_array_index(list->numbers, uint32_t, activity);
}

static void list_targets(hd_rank_blame *blame, GArray *threads, blameable *list)
{
    g_autoptr(GPtrArray) costs = program_costs(blame->roles, threads, false);
    for (guint i = 0; i < costs->len; i++) {
        hd_cost *cost = g_ptr_array_index(costs, i);
        if (cost->state == HD_STATE_IDLE)
            continue;
        hd_id name = hd_activity_of(blame->activities, cost->path);
        uint32_t number = *number_of(list, name);
        if (!number) {
            number = *number_of(list, name) = list->time_ns->len;
            g_array_set_size(list->time_ns, number + 1);
        }
        g_array_index(list->time_ns, double, number) += (double)cost->time_ns;
        g_array_index(list->time_ns, double, 0) += (double)cost->time_ns;
        g_array_append_vals(list->targets, &(target){cost, name, number, 0}, 1);
    }
}

/* Blame on an activity goes to its lines by their time. What is left fell where the rank waited for
 * its own threads, and goes to what kept them; or no sample saw it, and it goes to all the work. */
static void spread(const blameable *list, double caused_ns, const GArray *parts)
{
    if (caused_ns <= 0)
        return;
    const double *time_ns = (const double *)list->time_ns->data;
    g_autofree double *shares = g_new0(double, list->time_ns->len);
    double placed = 0, team_idle_ns = 0;
    for (guint i = 0; i < parts->len; i++) {
        const hd_amount *share = &g_array_index(parts, hd_amount, i);
        uint32_t number = *number_of(list, share->activity);
        if (number && time_ns[number] > 0) {
            shares[number] += share->ns / time_ns[number];
            placed += share->ns;
        }
    }
    for (guint i = 0; parts->len && i < list->targets->len; i++)
        team_idle_ns += (double)g_array_index(list->targets, target, i).cost->idle_ns;
    for (guint i = 0; time_ns[0] > 0 && i < list->targets->len; i++) {
        target *at = &g_array_index(list->targets, target, i);
        double own_ns = (double)at->cost->time_ns;
        double of_rest =
            team_idle_ns > 0 ? (double)at->cost->idle_ns / team_idle_ns : own_ns / time_ns[0];
        at->blamed_ns += caused_ns * (shares[at->activity] * own_ns + MAX(1 - placed, 0) * of_rest);
    }
}

/* Moves what was spread to the costs and to `charges`. */
static void settle(const blameable *list, GArray *charges)
{
    for (guint i = 0; i < list->targets->len; i++) {
        target *at = &g_array_index(list->targets, target, i);
        at->cost->idle_ns += (uint64_t)llround(at->blamed_ns);
        add_charge(charges, at->cost, at->blamed_ns);
        at->blamed_ns = 0;
    }
}

static GArray *new_charges(void)
{
    return g_array_new(FALSE, FALSE, sizeof(hd_cost));
}

static hd_lateness new_lateness(void)
{
    return (hd_lateness){.shares = hd_amounts_new(), .chain_shares = hd_amounts_new()};
}

static void clear_lateness(hd_lateness *lateness)
{
    g_array_unref(lateness->shares);
    g_array_unref(lateness->chain_shares);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_lateness, clear_lateness)

hd_rank_charges hd_rank_blame_judge(hd_rank_blame *blame, const hd_rank_waits *waits,
                                    GArray *threads)
{
    g_auto(hd_lateness) rounds = new_lateness();
    g_auto(hd_lateness) exchanges = new_lateness();
    hd_late_rounds_judge(blame->rounds, waits, &rounds);
    hd_late_exchanges_judge(blame->exchanges, waits, &exchanges);

    hd_rank_charges charges = {new_charges(), new_charges(), new_charges(), new_charges(),
                               rounds.certain_ns};
    discharge_waits(blame->roles, threads, (double[]){exchanges.waited_ns, rounds.waited_ns},
                    &charges);
    if (rounds.caused_ns <= 0 && exchanges.caused_ns + exchanges.chain_ns + rounds.chain_ns <= 0)
        return charges;

    g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(target));
    g_autoptr(GArray) time_ns = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(double)), 1);
    blameable list = {targets, blame->numbers, time_ns};
    list_targets(blame, threads, &list);
    spread(&list, rounds.caused_ns, rounds.shares);
    spread(&list, exchanges.caused_ns, exchanges.shares);
    settle(&list, charges.late);
    spread(&list, rounds.chain_ns, rounds.chain_shares);
    spread(&list, exchanges.chain_ns, exchanges.chain_shares);
    settle(&list, charges.chain);
    for (guint i = 0; i < targets->len; i++)
        *number_of(&list, g_array_index(targets, target, i).id) = 0;
    return charges;
}
