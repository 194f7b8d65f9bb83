#include "host/blame/late_rounds.h"

#include "host/blame/exact_sum.h"
#include "host/blame/profile_sums.h"
#include "host/model/id_map.h"

#include <math.h>

/* Communicators so small that the job holds more than this many side by side are left to the
 * totals, which keeps the number of rounds from growing with the job. */
#define MOST_SIDE_BY_SIDE 256
/* Below this part of the time before a round, a wait says little about the work in that time. */
#define TELLING_WAIT 0.1
/* A shorter lead holds too few samples to say how much of it was spent on a processor. */
#define WELL_SAMPLED_NS 20e6
#define LOOK_AHEAD 16
/* Counts of threads are rounded to such parts, so that their sums are exact. */
#define PARTS_OF_A_THREAD 1024

/* Sums are over the members. */
typedef struct {
    uint64_t comm, world_and_slot;
    uint64_t calls;
    double members, threads;
    bool uneven; /* some were paused or had died, so their calls are not the same ones */
    hd_exact_sum stay_ns, drawn_ns, lead_ns, lead_own_ns, lead_mpi_ns, thread_stay_ns;
    double least_stay_ns, least_drawn_ns, most_lead_ns;
    uint32_t late_process;
    double lateness;
} round_sum;

struct hd_late_rounds {
    hd_activities *activities;
    int32_t ranks;
    hd_id_map *numbers; /* from 1 */
    GArray *sums;       /* round_sum, by number */
    hd_profile_sums *work_before;
};

hd_late_rounds *hd_late_rounds_new(hd_activities *activities, int32_t ranks)
{
    hd_late_rounds *rounds = g_new(hd_late_rounds, 1);
    *rounds = (hd_late_rounds){activities, ranks, hd_id_map_new(),
                               g_array_set_size(g_array_new(FALSE, TRUE, sizeof(round_sum)), 1),
                               hd_profile_sums_new()};
    return rounds;
}

void hd_late_rounds_free(hd_late_rounds *rounds)
{
    hd_id_map_free(rounds->numbers);
    g_array_unref(rounds->sums);
    hd_profile_sums_free(rounds->work_before);
    g_free(rounds);
}

static bool is_judged(const hd_late_rounds *rounds, const hd_round_record *record)
{
    return record->calls && (int64_t)record->members * MOST_SIDE_BY_SIDE >= rounds->ranks;
}

/* A team that idles through MPI_Finalize is not said to wait for anyone. */
static double threads_held(const hd_rank_waits *waits, const hd_round_record *record)
{
    return record->slot == HD_SLOT_FINALIZE
               ? 1
               : round(waits->threads_held * PARTS_OF_A_THREAD) / PARTS_OF_A_THREAD;
}

double hd_late_rounds_stay_ns(const hd_late_rounds *rounds, const hd_rank_waits *waits)
{
    double stay_ns = 0;
    for (uint32_t i = 0; i < waits->round_count; i++) {
        if (is_judged(rounds, &waits->rounds[i]) && waits->rounds[i].slot != HD_SLOT_FINALIZE)
            stay_ns += (double)waits->rounds[i].stay_ns;
    }
    return stay_ns;
}

static uint64_t world_and_slot(const hd_rank_waits *waits, const hd_round_record *record)
{
    return (uint64_t)waits->first_rank << 32 | record->slot;
}

static round_sum sum_of_one(const hd_rank_waits *waits, const hd_round_record *record)
{
    double stay_ns = (double)record->stay_ns, lead_ns = (double)record->lead_ns;
    return (round_sum){
        .comm = record->comm,
        .world_and_slot = world_and_slot(waits, record),
        .calls = record->calls,
        .members = 1,
        .threads = threads_held(waits, record),
        .stay_ns = {record->stay_ns, 0},
        .drawn_ns = {record->drawn_stay_ns, 0},
        .lead_ns = {record->lead_ns, 0},
        .lead_own_ns = {record->lead_own_ns, 0},
        .lead_mpi_ns = {record->lead_mpi_ns, 0},
        .thread_stay_ns = hd_exact(threads_held(waits, record) * stay_ns),
        .least_stay_ns = stay_ns,
        .least_drawn_ns = (double)record->drawn_stay_ns,
        .most_lead_ns = lead_ns,
        .late_process = waits->process,
        /* A rank that was held up in other calls arrives as late as the one that held it up. */
        .lateness = lead_ns - (double)record->lead_mpi_ns - stay_ns};
}

/* Returns the round's number. */
static uint32_t add_members(hd_late_rounds *rounds, const round_sum *more)
{
    uint32_t number =
        hd_id_map_add(rounds->numbers, more->comm, more->world_and_slot, rounds->sums->len);
    if (number == rounds->sums->len) {
        g_array_append_vals(rounds->sums, more, 1);
        return number;
    }
    round_sum *sum = &g_array_index(rounds->sums, round_sum, number);
    sum->members += more->members;
    sum->threads += more->threads;
    sum->uneven |= more->uneven || more->calls != sum->calls;
    hd_exact_add(&sum->stay_ns, more->stay_ns);
    hd_exact_add(&sum->drawn_ns, more->drawn_ns);
    hd_exact_add(&sum->lead_ns, more->lead_ns);
    hd_exact_add(&sum->lead_own_ns, more->lead_own_ns);
    hd_exact_add(&sum->lead_mpi_ns, more->lead_mpi_ns);
    hd_exact_add(&sum->thread_stay_ns, more->thread_stay_ns);
    sum->least_stay_ns = MIN(sum->least_stay_ns, more->least_stay_ns);
    sum->least_drawn_ns = MIN(sum->least_drawn_ns, more->least_drawn_ns);
    sum->most_lead_ns = MAX(sum->most_lead_ns, more->most_lead_ns);
    if (more->lateness > sum->lateness ||
        (more->lateness == sum->lateness && more->late_process < sum->late_process)) {
        sum->lateness = more->lateness;
        sum->late_process = more->late_process;
    }
    return number;
}

void hd_late_rounds_survey(hd_late_rounds *rounds, const hd_rank_waits *waits)
{
    g_autofree uint32_t *numbers = g_new0(uint32_t, waits->round_count + 1);
    for (uint32_t i = 0; i < waits->round_count; i++) {
        const hd_round_record *record = &waits->rounds[i];
        if (!is_judged(rounds, record))
            continue;
        round_sum one = sum_of_one(waits, record);
        numbers[i] = add_members(rounds, &one);
    }
    for (guint i = 0; i < waits->lead_ups->len; i++) {
        const hd_lead_up *work = &g_array_index(waits->lead_ups, hd_lead_up, i);
        if (i + LOOK_AHEAD < waits->lead_ups->len)
            hd_profile_sums_expect(rounds->work_before, numbers[work[LOOK_AHEAD].round],
                                   work[LOOK_AHEAD].activity);
        if (numbers[work->round])
            hd_profile_sums_add(rounds->work_before, numbers[work->round], work->activity,
                                work->ns);
    }
}

void hd_late_rounds_put(const hd_late_rounds *rounds, GByteArray *bytes)
{
    hd_buffer_put_number(bytes, rounds->sums->len - 1);
    for (uint32_t number = 1; number < rounds->sums->len; number++) {
        HD_BUFFER_PUT(bytes, g_array_index(rounds->sums, round_sum, number));
        hd_profile_sums_put(rounds->work_before, number, bytes);
    }
}

void hd_late_rounds_take(hd_late_rounds *rounds, hd_buffer *buffer)
{
    for (uint64_t left = hd_buffer_take_number(buffer); left > 0; left--) {
        uint32_t number = add_members(rounds, HD_BUFFER_TAKE(buffer, round_sum));
        hd_profile_sums_take(rounds->work_before, number, buffer);
    }
}

/* Summed over the members. */
static double waiting_ns(const round_sum *sum)
{
    double stay_ns = hd_exact_value(sum->stay_ns);
    double waited_ns = stay_ns - sum->members * sum->least_stay_ns;
    /* Ranks leave MPI_Init and MPI_Finalize at different times, through no fault of the program. */
    if (sum->calls == 1)
        return MIN(waited_ns, sum->members * sum->most_lead_ns - hd_exact_value(sum->lead_ns));
    /* Sums hide the waits of ranks that are late by turns; the drawn call does not. */
    double drawn_ns =
        (hd_exact_value(sum->drawn_ns) - sum->members * sum->least_drawn_ns) * (double)sum->calls;
    return CLAMP(drawn_ns, waited_ns, stay_ns);
}

/* The thread time lost because the late rank had itself waited for messages, and not because it
 * had more work. Noise can make it negative. */
static double passed_on_ns(const round_sum *sum, const hd_round_record *late)
{
    double waited_ns = hd_exact_value(sum->stay_ns) - sum->members * sum->least_stay_ns;
    double more_work_ns = sum->members * ((double)late->lead_ns - (double)late->lead_mpi_ns) -
                          (hd_exact_value(sum->lead_ns) - hd_exact_value(sum->lead_mpi_ns));
    double held_up_ns = sum->members * (double)late->lead_mpi_ns - hd_exact_value(sum->lead_mpi_ns);
    return CLAMP(waited_ns - more_work_ns, -waited_ns, CLAMP(held_up_ns, 0, waited_ns)) *
           sum->threads / sum->members;
}

void hd_late_rounds_judge(hd_late_rounds *rounds, const hd_rank_waits *waits, hd_lateness *lateness)
{
    g_autofree double *weights = g_new0(double, waits->round_count + 1);
    g_autoptr(GArray) differences = hd_amounts_new();
    g_autoptr(GArray) own_work = hd_amounts_new();
    for (uint32_t i = 0; i < waits->round_count; i++) {
        const hd_round_record *record = &waits->rounds[i];
        uint32_t number =
            hd_id_map_find(rounds->numbers, record->comm, world_and_slot(waits, record));
        const round_sum *sum = &g_array_index(rounds->sums, round_sum, number);
        if (!is_judged(rounds, record) || sum->members < 2 || sum->uneven)
            continue;
        double waited_ns = waiting_ns(sum),
               own_ns = (hd_exact_value(sum->stay_ns) - waited_ns) / sum->members;
        if (record->slot != HD_SLOT_FINALIZE)
            lateness->waited_ns += (double)record->stay_ns - own_ns;
        if (sum->late_process != waits->process || waited_ns <= 0)
            continue;
        lateness->caused_ns += hd_exact_value(sum->thread_stay_ns) - sum->threads * own_ns;
        lateness->chain_ns += passed_on_ns(sum, record);
        if (sum->most_lead_ns >= WELL_SAMPLED_NS * (double)sum->calls)
            lateness->certain_ns +=
                sum->threads *
                ((double)record->lead_own_ns - hd_exact_value(sum->lead_own_ns) / sum->members);
        double weight = MIN(1, waited_ns / (TELLING_WAIT * (sum->members - 1) * sum->most_lead_ns));
        /* Its own work once for each other member, less theirs; the sum holds its own too. */
        weights[i] = weight * sum->members;
        hd_profile_sums_append(rounds->work_before, number, -weight, differences);
    }
    for (guint i = 0; i < waits->lead_ups->len; i++) {
        const hd_lead_up *work = &g_array_index(waits->lead_ups, hd_lead_up, i);
        if (weights[work->round] > 0)
            hd_amounts_add(own_work, work->activity, weights[work->round] * work->ns);
    }
    lateness->chain_ns = CLAMP(lateness->chain_ns, 0, MAX(lateness->caused_ns, 0));
    lateness->caused_ns -= lateness->chain_ns;
    if (lateness->chain_ns > 0)
        hd_split_excess(rounds->activities, own_work, lateness->chain_shares);
    g_array_append_vals(differences, own_work->data, own_work->len);
    if (hd_split_excess(rounds->activities, differences, lateness->shares) <= 0)
        hd_split_excess(rounds->activities, own_work, lateness->shares);
}
