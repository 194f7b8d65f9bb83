#include "host/blame/losses.h"

#include "host/model/id_map.h"

#define PATHS_OF_A_RANK 8
/* A call is serial if the other workers are idle or absent for this part of it. */
#define SERIAL_SHARE 0.85
/* Chains are seldom told, so less is stored for them. */
#define PATHS_OF_A_CHAINED_RANK 2

hd_losses *hd_losses_new(hd_path_roles *roles)
{
    hd_losses *losses = g_new(hd_losses, 1);
    losses->roles = roles;
    for (hd_loss_kind kind = 0; kind < HD_LOSS_LISTS; kind++) {
        losses->kinds[kind] = (hd_loss){0, 0, hd_costs_new(HD_BASIC_METRICS),
                                        g_array_new(FALSE, FALSE, sizeof(hd_rank_loss))};
    }
    return losses;
}

void hd_losses_free(hd_losses *losses)
{
    for (hd_loss_kind kind = 0; kind < HD_LOSS_LISTS; kind++) {
        hd_costs_unref(losses->kinds[kind].costs);
        g_array_unref(losses->kinds[kind].by_rank);
    }
    g_free(losses);
}

/* Keeps `costliest` in falling order; of equals, the first comes first. */
static void rank_cost(const hd_cost *costliest[PATHS_OF_A_RANK], const hd_cost *cost)
{
    for (int place = PATHS_OF_A_RANK - 1;
         place >= 0 && (!costliest[place] || costliest[place]->idle_ns < cost->idle_ns); place--) {
        if (place < PATHS_OF_A_RANK - 1)
            costliest[place + 1] = costliest[place];
        costliest[place] = cost;
    }
}

/* The costs hold the loss as `idle_ns`. */
static void add_loss(hd_losses *losses, hd_loss_kind kind, int32_t rank, const GArray *costs)
{
    hd_loss *loss = &losses->kinds[kind];
    const hd_cost *costliest[PATHS_OF_A_RANK] = {NULL};
    double all_ns = 0, kept_ns = 0;
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = &g_array_index(costs, hd_cost, i);
        hd_costs_sum_for(loss->costs, cost->path, 0, HD_STATE_WORK)->idle_ns += cost->idle_ns;
        all_ns += (double)cost->idle_ns;
        rank_cost(costliest, cost);
    }
    bool of_chain = kind == HD_LOSS_CHAIN || kind == HD_MESSAGE_WAITS;
    int most = of_chain ? PATHS_OF_A_CHAINED_RANK : PATHS_OF_A_RANK;
    for (int i = 0; i < most && costliest[i]; i++)
        kept_ns += (double)costliest[i]->idle_ns;
    for (int i = 0; kept_ns > 0 && i < most && costliest[i]; i++) {
        hd_rank_loss part = {rank, costliest[i]->path,
                             (double)costliest[i]->idle_ns * all_ns / kept_ns};
        g_array_append_val(loss->by_rank, part);
    }
    loss->total_ns += all_ns;
}

void hd_losses_add_rank(hd_losses *losses, int32_t rank, const hd_rank_charges *charges)
{
    add_loss(losses, HD_LOSS_LATE_RANK, rank, charges->late);
    add_loss(losses, HD_LOSS_CHAIN, rank, charges->chain);
    add_loss(losses, HD_MESSAGE_WAITS, rank, charges->waits);
    add_loss(losses, HD_LOSS_TRANSFER, rank, charges->transfer);
    losses->kinds[HD_LOSS_LATE_RANK].certain_ns += charges->certain_ns;
}

/* One process. Its workers lost time that was seen, as a wait, and time that was not, because their
 * threads had not started or had ended. */
typedef struct {
    hd_path_roles *roles;
    const GArray *threads;
    const hd_thread_part *parts;
    hd_load load;
    hd_id_map *entries; /* the functions that workers other than the first thread start in */
    hd_id_map *shared_functions, *shared_paths; /* all that they run outside runtimes */
    double idle_ns, workers_idle_ns, absent_ns;
    double *queued_ns; /* by thread: its waits for locks whose holders are not seen */
    GArray *serial, *parallel, *locks; /* hd_cost */
} team;

static const hd_costs *costs_of(const team *workers, guint thread)
{
    return g_array_index(workers->threads, hd_thread_profile, thread).costs;
}

static void note_entry(team *workers, hd_id path)
{
    const hd_paths *paths = workers->roles->paths;
    if (hd_path_is(workers->roles, path, HD_ROLE_IN_RUNTIME) ||
        !hd_path_is(workers->roles, path, HD_ROLE_PROGRAM))
        return;
    for (; !hd_id_map_find(workers->shared_paths, path, 0);
         path = hd_paths_path(paths, path)->parent) {
        hd_id function = hd_path_site(paths, path)->function;
        hd_id_map_add(workers->shared_paths, path, 0, 1);
        hd_id_map_add(workers->shared_functions, function, 0, 1);
        if (!hd_path_is(workers->roles, hd_paths_path(paths, path)->parent, HD_ROLE_PROGRAM)) {
            hd_id_map_add(workers->entries, function, 0, 1);
            return;
        }
    }
}

/* For the first thread: is it outside all code that its team shares? */
static bool is_alone(const team *workers, hd_id physical)
{
    const hd_paths *paths = workers->roles->paths;
    if (hd_path_is(workers->roles, physical, HD_ROLE_IN_RUNTIME))
        return false;
    while (physical &&
           !hd_id_map_find(workers->entries, hd_path_site(paths, physical)->function, 0))
        physical = hd_paths_path(paths, physical)->parent;
    return !physical;
}

static void take_cost(team *workers, guint thread, const hd_cost *cost)
{
    if (hd_path_is(workers->roles, cost->path, HD_ROLE_LOCK_HELD)) {
        g_array_append_vals(workers->locks, cost, 1);
        return;
    }
    bool works = workers->parts[thread] == HD_PART_WORKER;
    if (works && cost->idle_ns && hd_path_is(workers->roles, cost->path, HD_ROLE_LOCK_WAIT)) {
        g_array_append_vals(workers->locks, cost, 1);
        workers->queued_ns[thread] += (double)cost->idle_ns;
    }
    bool edge = hd_path_is(workers->roles, cost->path, HD_ROLE_MPI_EDGE);
    if (!edge && (works || (workers->parts[thread] == HD_PART_FOREMAN &&
                            hd_cost_is_useful(workers->roles, cost))))
        workers->absent_ns -= (double)cost->time_ns;
    if (cost->state == HD_STATE_IDLE &&
        !hd_path_is(workers->roles, cost->path, HD_ROLE_LOCK_WAIT)) {
        workers->idle_ns += (double)cost->time_ns;
        workers->workers_idle_ns += works ? (double)cost->time_ns : 0;
    }
    /* Threads that are absent while the first one is in MPI are not missed for its work. */
    if (cost->state == HD_STATE_MPI && !edge && thread == 0)
        workers->absent_ns -= MAX(
            (double)(cost->time_ns * (workers->load.workers - works)) - (double)cost->idle_ns, 0);
    if (workers->parts[thread] == HD_PART_BYSTANDER || !hd_cost_is_useful(workers->roles, cost))
        return;
    if (thread > 0)
        note_entry(workers, cost->physical);
    g_array_append_vals(thread == 0 && is_alone(workers, cost->physical) ? workers->serial
                                                                         : workers->parallel,
                        cost, 1);
}

/* The outermost call on the first thread's path of a function that the others run too, or 0. */
static hd_id shared_call(const team *workers, hd_id physical)
{
    const hd_paths *paths = workers->roles->paths;
    hd_id call = 0;
    for (; hd_path_is(workers->roles, physical, HD_ROLE_PROGRAM);
         physical = hd_paths_path(paths, physical)->parent) {
        if (hd_id_map_find(workers->shared_functions, hd_path_site(paths, physical)->function, 0))
            call = physical;
    }
    return call;
}

/* The first thread of a hand-written pool calls the job itself. Serial code may use the same
 * functions, so a call is parallel only if the others must have been at work during it. */
static void move_shared_jobs(team *workers, double seen, double absent_ns)
{
    const hd_paths *paths = workers->roles->paths;
    GArray *serial = workers->serial;
    g_autoptr(hd_id_map) numbers = hd_id_map_new();
    g_autofree uint32_t *call_of = g_new0(uint32_t, serial->len + 1);
    g_autofree double *unmissed_ns = g_new0(double, serial->len + 1);
    for (guint i = 0; i < serial->len; i++) {
        const hd_cost *cost = &g_array_index(serial, hd_cost, i);
        hd_id call = shared_call(workers, cost->physical);
        if (call)
            call_of[i] = hd_id_map_add(numbers, hd_paths_path(paths, call)->parent,
                                       hd_path_site(paths, call)->function, i + 1);
        unmissed_ns[call_of[i]] +=
            SERIAL_SHARE * (double)(workers->load.workers - 1) * (double)cost->time_ns -
            seen * (double)cost->idle_ns;
    }
    guint kept = 0;
    for (guint i = 0; i < serial->len; i++) {
        hd_cost cost = g_array_index(serial, hd_cost, i);
        if (call_of[i] && unmissed_ns[call_of[i]] > absent_ns)
            g_array_append_val(workers->parallel, cost);
        else
            g_array_index(serial, hd_cost, kept++) = cost;
    }
    g_array_set_size(serial, kept);
}

/* Keeps `seen` of each cost's blame, and shares out up to `*absent_ns` among those that ran with
 * fewer than `others` threads seen to wait. */
static void weigh_serial(GArray *costs, double seen, double others, double *absent_ns)
{
    double room_ns = 0;
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = &g_array_index(costs, hd_cost, i);
        room_ns += MAX(others * (double)cost->time_ns - seen * (double)cost->idle_ns, 0);
    }
    double filled = room_ns > 0 ? MIN(*absent_ns / room_ns, 1) : 0;
    for (guint i = 0; i < costs->len; i++) {
        hd_cost *cost = &g_array_index(costs, hd_cost, i);
        double seen_ns = seen * (double)cost->idle_ns;
        cost->idle_ns =
            (uint64_t)(seen_ns + filled * MAX(others * (double)cost->time_ns - seen_ns, 0));
    }
    *absent_ns -= filled * room_ns;
}

/* Threads that ended early are missed by what was blamed for other waits, such as a join. */
static void weigh_parallel(GArray *costs, double seen, double absent_ns)
{
    double blamed_ns = 0, time_ns = 0;
    for (guint i = 0; i < costs->len; i++) {
        blamed_ns += (double)g_array_index(costs, hd_cost, i).idle_ns;
        time_ns += (double)g_array_index(costs, hd_cost, i).time_ns;
    }
    for (guint i = 0; i < costs->len; i++) {
        hd_cost *cost = &g_array_index(costs, hd_cost, i);
        double share = blamed_ns > absent_ns / 2 ? (double)cost->idle_ns / blamed_ns
                                                 : (double)cost->time_ns / MAX(time_ns, 1);
        cost->idle_ns = (uint64_t)(seen * (double)cost->idle_ns + share * absent_ns);
    }
}

/* Threads that had a lock first go on to wait for the last holder, as at a barrier. Each wait for
 * the lock can lead to one such wait, so up to as much again of the holder's blame is contention.
 */
static void move_convoys(const hd_paths *paths, GArray *locks, GArray *parallel)
{
    g_autoptr(hd_id_map) by_holder = hd_id_map_new();
    g_autofree uint64_t *room_ns = g_new0(uint64_t, locks->len + 1);
    for (guint i = 0; i < locks->len; i++) {
        const hd_cost *lock = &g_array_index(locks, hd_cost, i);
        room_ns[hd_id_map_add(by_holder, hd_paths_path(paths, lock->path)->parent, 0, i + 1)] +=
            lock->idle_ns;
    }
    for (guint i = 0; i < parallel->len; i++) {
        hd_cost *cost = &g_array_index(parallel, hd_cost, i);
        uint32_t number = hd_id_map_find(by_holder, cost->path, 0);
        uint64_t moved_ns = MIN(cost->idle_ns, room_ns[number]);
        if (!moved_ns)
            continue;
        room_ns[number] -= moved_ns;
        cost->idle_ns -= moved_ns;
        g_array_index(locks, hd_cost, number - 1).idle_ns += moved_ns;
    }
}

/* Takes up to `most_ns` from the costs' blame, in proportion, and returns how much that was. */
static double take_blame(GArray *costs, double most_ns)
{
    double all_ns = 0;
    for (guint i = 0; i < costs->len; i++)
        all_ns += (double)g_array_index(costs, hd_cost, i).idle_ns;
    double taken_ns = CLAMP(most_ns, 0, all_ns);
    for (guint i = 0; taken_ns > 0 && i < costs->len; i++) {
        hd_cost *cost = &g_array_index(costs, hd_cost, i);
        cost->idle_ns = (uint64_t)((double)cost->idle_ns * (1 - taken_ns / all_ns));
    }
    return taken_ns;
}

/* The same for locks whose holders are not seen. A thread that waited less for them than the
 * unluckiest did is done sooner by the difference, and then lacks work. */
static void move_hidden_convoys(team *workers)
{
    double most_ns = 0, all_ns = 0;
    for (guint t = 0; t < workers->threads->len; t++) {
        most_ns = MAX(most_ns, workers->queued_ns[t]);
        all_ns += workers->queued_ns[t];
    }
    double room_ns = MIN((double)workers->load.workers * most_ns - all_ns, all_ns);
    double moved_ns = take_blame(workers->parallel, room_ns);
    if (workers->queued_ns[0] >= most_ns)
        moved_ns += take_blame(workers->serial, room_ns - moved_ns);
    for (guint i = 0; moved_ns > 0 && i < workers->locks->len; i++) {
        hd_cost *lock = &g_array_index(workers->locks, hd_cost, i);
        if (hd_path_is(workers->roles, lock->path, HD_ROLE_LOCK_WAIT))
            lock->idle_ns = (uint64_t)((double)lock->idle_ns * (1 + moved_ns / all_ns));
    }
}

/* The costs' loss, less the part in which their thread was waiting for a processor. */
static double certain_part(const GArray *costs)
{
    double certain_ns = 0;
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = &g_array_index(costs, hd_cost, i);
        bool runs = cost->state == HD_STATE_WORK && cost->time_ns;
        certain_ns +=
            (double)cost->idle_ns * (runs ? (double)cost->cpu_ns / (double)cost->time_ns : 1);
    }
    return certain_ns;
}

void hd_losses_add_threads(hd_losses *losses, int32_t rank, const GArray *threads)
{
    g_autofree hd_thread_part *parts = g_new(hd_thread_part, threads->len + 1);
    hd_load load = hd_load_of(losses->roles, threads, parts);
    if (load.workers < 2)
        return;
    g_autoptr(hd_id_map) entries = hd_id_map_new();
    g_autoptr(hd_id_map) shared_functions = hd_id_map_new();
    g_autoptr(hd_id_map) shared_paths = hd_id_map_new();
    g_autofree double *queued_ns = g_new0(double, threads->len + 1);
    g_autoptr(GArray) serial = g_array_new(FALSE, FALSE, sizeof(hd_cost));
    g_autoptr(GArray) parallel = g_array_new(FALSE, FALSE, sizeof(hd_cost));
    g_autoptr(GArray) locks = g_array_new(FALSE, FALSE, sizeof(hd_cost));
    team workers = {.roles = losses->roles,
                    .threads = threads,
                    .parts = parts,
                    .load = load,
                    .entries = entries,
                    .shared_functions = shared_functions,
                    .shared_paths = shared_paths,
                    .queued_ns = queued_ns,
                    .absent_ns = (double)load.workers * (double)load.runtime_ns,
                    .serial = serial,
                    .parallel = parallel,
                    .locks = locks};
    /* The first thread comes last, when the others' entries are known. */
    for (guint t = threads->len; t-- > 0;) {
        for (guint i = 0; i < costs_of(&workers, t)->len; i++) {
            if (hd_cost_at(costs_of(&workers, t), i)->path)
                take_cost(&workers, t, hd_cost_at(costs_of(&workers, t), i));
        }
    }
    double seen = workers.idle_ns > 0 ? workers.workers_idle_ns / workers.idle_ns : 0;
    double absent_ns = MAX(workers.absent_ns, 0);
    move_shared_jobs(&workers, seen, absent_ns);
    weigh_serial(serial, seen, (double)load.workers - 1, &absent_ns);
    weigh_parallel(parallel, seen, absent_ns);
    move_convoys(losses->roles->paths, locks, parallel);
    move_hidden_convoys(&workers);
    add_loss(losses, HD_LOSS_LOCK, rank, locks);
    if (load.unknown_workers)
        return;
    losses->kinds[HD_LOSS_SERIAL].certain_ns += certain_part(serial);
    add_loss(losses, HD_LOSS_SERIAL, rank, serial);
    add_loss(losses, HD_LOSS_LATE_THREAD, rank, parallel);
}
