#include "host/blame/late_exchanges.h"

#include "host/blame/overlaps.h"
#include "host/blame/profile_sums.h"
#include "host/model/id_map.h"

#include <math.h>
#include <string.h>

/* More than a cluster's network needs. What even the least waiting rank spends beyond this may be
 * ranks waiting for each other in turn. */
#define SLOWEST_CALL_NS 20e3
#define SLOWEST_BYTE_NS 10.0
/* No network's latency accounts for a wait this long. */
#define PLAINLY_WAITING_NS 500e3
/* Sampled times that differ by less than this factor are taken for equal. */
#define SLACK 1.25

/* Sums are over the ranks that exchange with each other. */
typedef struct {
    double ranks, threads;
    double least_ns, unexplained_ns;              /* of the rank with the least time in exchanges */
    double idle_ns;                               /* of all threads */
    double waited_ns, waiters_stay, waiters_work; /* the last two weighted by each rank's wait */
    double lateness, shortness;
    double work_ns;
    double steady_waiters; /* the ranks that wait long for nearly every message */
} group;

typedef struct {
    bool present, waits_steadily;
    uint32_t process;
    int32_t rank;
    uint32_t leader; /* leads to the member that holds its group, which has the least rank */
    double stay_ns, work_ns, threads, unexplained_ns;
    group sums;
} member;

struct hd_late_exchanges {
    hd_activities *activities;
    int32_t ranks;
    GArray *members; /* by number, from 1: the ranks met so far, and rank `ranks` for "all" */
    hd_id_map *numbers;
    hd_profile_sums *waiters_work; /* one sum, with each rank weighted by its stay */
    GArray *baseline;              /* the same, once concluded */
    double stay_ns;                /* of all ranks, once concluded */
    hd_overlaps overlaps;
    double turn_share; /* of the unexplained time: the part in which another rank worked */
    double turn_idle_per_overlap;
};

hd_late_exchanges *hd_late_exchanges_new(hd_activities *activities, int32_t ranks)
{
    hd_late_exchanges *exchanges = g_new(hd_late_exchanges, 1);
    *exchanges = (hd_late_exchanges){
        .activities = activities,
        .ranks = ranks,
        .members = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(member)), 1),
        .numbers = hd_id_map_new(),
        .waiters_work = hd_profile_sums_new()};
    return exchanges;
}

void hd_late_exchanges_free(hd_late_exchanges *exchanges)
{
    g_array_unref(exchanges->members);
    hd_id_map_free(exchanges->numbers);
    hd_profile_sums_free(exchanges->waiters_work);
    g_clear_pointer(&exchanges->baseline, g_array_unref);
    g_free(exchanges);
}

static member *member_at(const hd_late_exchanges *exchanges, uint32_t number)
{
    return &g_array_index(exchanges->members, member, number);
}

/* Members move when one is added. */
static uint32_t number_of(hd_late_exchanges *exchanges, int32_t rank)
{
    uint32_t number = hd_id_map_add(exchanges->numbers, (uint64_t)rank, 0, exchanges->members->len);
    if (number == exchanges->members->len)
        g_array_append_vals(exchanges->members, &(member){.rank = rank, .leader = number}, 1);
    return number;
}

static member *leader_of(const hd_late_exchanges *exchanges, uint32_t number)
{
    member *members = member_at(exchanges, 0);
    while (members[number].leader != number)
        number = members[number].leader = members[members[number].leader].leader;
    return &members[number];
}

static void join(hd_late_exchanges *exchanges, uint32_t number, int32_t other_rank)
{
    member *second = leader_of(exchanges, number_of(exchanges, other_rank));
    member *first = leader_of(exchanges, number);
    first->leader = second->leader = (first->rank < second->rank ? first : second)->leader;
}

void hd_late_exchanges_survey(hd_late_exchanges *exchanges, const hd_rank_waits *waits,
                              double rounds_ns)
{
    uint32_t number = number_of(exchanges, waits->rank);
    member *own = member_at(exchanges, number);
    if (own->present || waits->calls == 0)
        return;
    own->present = true;
    own->process = waits->process;
    own->threads = waits->threads_held;
    own->stay_ns = MAX(waits->exchange_ns - rounds_ns, 0);
    own->unexplained_ns =
        MAX(own->stay_ns - waits->calls * SLOWEST_CALL_NS - waits->bytes * SLOWEST_BYTE_NS, 0);
    own->waits_steadily =
        waits->waits_each_time && own->stay_ns >= waits->calls * PLAINLY_WAITING_NS;
    hd_overlaps_survey(&exchanges->overlaps, waits);
    for (guint i = 0; i < waits->work->len; i++) {
        const hd_amount *work = &g_array_index(waits->work, hd_amount, i);
        own->work_ns += work->ns;
        hd_profile_sums_add(exchanges->waiters_work, 0, work->activity, own->stay_ns * work->ns);
    }
    for (guint i = 0; i < waits->peers->len; i++) {
        int32_t peer = g_array_index(waits->peers, int32_t, i);
        if (peer >= 0 && peer < exchanges->ranks)
            join(exchanges, number, peer);
    }
    if (waits->exchanges_with_all)
        join(exchanges, number, exchanges->ranks);
}

void hd_late_exchanges_put(const hd_late_exchanges *exchanges, GByteArray *bytes)
{
    hd_buffer_put_number(bytes, exchanges->members->len - 1);
    for (uint32_t number = 1; number < exchanges->members->len; number++) {
        hd_buffer_put(bytes, member_at(exchanges, number), offsetof(member, sums));
        hd_buffer_put_number(bytes, (uint64_t)leader_of(exchanges, number)->rank);
    }
    hd_profile_sums_put(exchanges->waiters_work, 0, bytes);
    HD_BUFFER_PUT(bytes, exchanges->overlaps);
}

void hd_late_exchanges_take(hd_late_exchanges *exchanges, hd_buffer *buffer)
{
    for (uint64_t left = hd_buffer_take_number(buffer); left > 0; left--) {
        member other = {0};
        memcpy(&other, hd_buffer_take(buffer, offsetof(member, sums)), offsetof(member, sums));
        uint32_t number = number_of(exchanges, other.rank);
        other.leader = member_at(exchanges, number)->leader;
        if (other.present)
            *member_at(exchanges, number) = other;
        join(exchanges, number, (int32_t)hd_buffer_take_number(buffer));
    }
    hd_profile_sums_take(exchanges->waiters_work, 0, buffer);
    hd_overlaps_add(&exchanges->overlaps, HD_BUFFER_TAKE(buffer, hd_overlaps));
}

/* How much less it stayed than those that waited. */
static double shortness_of(const group *sums, const member *own)
{
    return sums->waited_ns > 0 ? MAX(sums->waiters_stay / sums->waited_ns - own->stay_ns, 0) : 0;
}

/* The part of that which it spent on work. Those who only send, as to a root, stay briefly too. */
static double lateness_of(const group *sums, const member *own)
{
    double more_ns = sums->waited_ns > 0 ? own->work_ns - sums->waiters_work / sums->waited_ns : 0;
    return CLAMP(more_ns, 0, shortness_of(sums, own));
}

static void find_least(group *sums, const member *own)
{
    if (sums->ranks == 0 || own->stay_ns < sums->least_ns) {
        sums->least_ns = own->stay_ns;
        sums->unexplained_ns = own->unexplained_ns;
    }
    sums->ranks++;
    sums->threads += own->threads;
    sums->work_ns += own->work_ns;
    sums->steady_waiters += own->waits_steadily;
}

static void sum_waits(group *sums, const member *own)
{
    double waited_ns = own->stay_ns - sums->least_ns;
    sums->idle_ns += own->threads * waited_ns;
    sums->waited_ns += waited_ns;
    sums->waiters_stay += waited_ns * own->stay_ns;
    sums->waiters_work += waited_ns * own->work_ns;
}

/* Squares keep the small differences among many waiting ranks from outweighing one late rank. */
static void sum_lateness(group *sums, const member *own)
{
    sums->lateness += pow(lateness_of(sums, own), 2);
    sums->shortness += pow(shortness_of(sums, own), 2);
}

/* Each rank waits for as long as all the others work, so only one works at a time. */
static bool works_one_at_a_time(const group *sums)
{
    double others_ns = sums->work_ns * (sums->ranks - 1) / sums->ranks;
    return others_ns < SLACK * sums->least_ns && sums->least_ns < SLACK * others_ns;
}

/* The ranks pass a token on, as opposed to being late to an exchange by turns. */
static bool is_ring(const group *sums)
{
    return works_one_at_a_time(sums) || sums->steady_waiters > sums->ranks / 2;
}

/* Timelines miss turns that are shorter than a sample, which the totals may still show. */
static double turn_wait_ns(const hd_late_exchanges *exchanges, const group *sums)
{
    return (works_one_at_a_time(sums) ? 1 : exchanges->turn_share) * sums->unexplained_ns;
}

static void measure_turns(hd_late_exchanges *exchanges, const GPtrArray *in_order)
{
    double waited_ns = 0, unexplained_ns = 0;
    for (guint i = 0; i < in_order->len; i++) {
        const group *sums = &((const member *)in_order->pdata[i])->sums;
        if (sums->ranks < 2)
            continue;
        waited_ns += sums->waited_ns;
        unexplained_ns += sums->ranks * sums->unexplained_ns;
    }
    double overlap_ns = hd_overlaps_total_ns(&exchanges->overlaps);
    if (unexplained_ns <= 0 || overlap_ns <= 0)
        return;
    exchanges->turn_share = CLAMP((overlap_ns - waited_ns) / unexplained_ns, 0, 1);
    for (guint i = 0; i < in_order->len; i++) {
        const group *sums = &((const member *)in_order->pdata[i])->sums;
        if (sums->ranks >= 2)
            exchanges->turn_idle_per_overlap +=
                sums->threads * turn_wait_ns(exchanges, sums) / overlap_ns;
    }
}

static int by_rank(gconstpointer a, gconstpointer b)
{
    return (*(member *const *)a)->rank - (*(member *const *)b)->rank;
}

static void conclude(hd_late_exchanges *exchanges)
{
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    for (uint32_t number = 1; number < exchanges->members->len; number++)
        g_ptr_array_add(in_order, member_at(exchanges, number));
    g_ptr_array_sort(in_order, by_rank);
    void (*const passes[])(group *, const member *) = {find_least, sum_waits, sum_lateness};
    for (size_t pass = 0; pass < G_N_ELEMENTS(passes); pass++) {
        for (guint i = 0; i < in_order->len; i++) {
            const member *own = in_order->pdata[i];
            if (own->present)
                passes[pass](&leader_of(exchanges, own->leader)->sums, own);
        }
    }
    for (guint i = 0; i < in_order->len; i++)
        exchanges->stay_ns += ((const member *)in_order->pdata[i])->stay_ns;
    measure_turns(exchanges, in_order);
    g_autoptr(GArray) work = hd_amounts_new();
    hd_profile_sums_append(exchanges->waiters_work, 0, 1, work);
    exchanges->baseline = hd_baseline_new(exchanges->activities, work);
}

static double share_of_blame(const group *sums, const member *own)
{
    /* Waits elsewhere can hide a late rank's work in the totals. Then the stays alone decide. */
    if (sums->lateness > 0 && sums->lateness * 16 * sums->ranks >= sums->shortness)
        return pow(lateness_of(sums, own), 2) / sums->lateness;
    return sums->shortness > 0 ? pow(shortness_of(sums, own), 2) / sums->shortness : 0;
}

static void scale(GArray *amounts, double factor)
{
    for (guint i = 0; i < amounts->len; i++)
        g_array_index(amounts, hd_amount, i).ns *= factor;
}

/* What the rank did more of than the others, who count by their time in exchanges. */
static double compare_work(const hd_late_exchanges *exchanges, const member *own,
                           const hd_rank_waits *waits, GArray *shares)
{
    double others_ns = exchanges->stay_ns - own->stay_ns;
    if (others_ns < 1)
        return 0;
    g_autoptr(GArray) work = g_array_copy(waits->work);
    scale(work, exchanges->stay_ns / others_ns);
    return hd_split_excess_over(exchanges->activities, work, exchanges->baseline, 1 / others_ns,
                                shares);
}

void hd_late_exchanges_judge(hd_late_exchanges *exchanges, const hd_rank_waits *waits,
                             hd_lateness *lateness)
{
    if (!exchanges->baseline)
        conclude(exchanges);
    uint32_t number = number_of(exchanges, waits->rank);
    const member *own = member_at(exchanges, number);
    const group *sums = &leader_of(exchanges, number)->sums;
    if (!own->present || own->process != waits->process || sums->ranks < 2)
        return;
    g_autoptr(GArray) overlapping = hd_amounts_new();
    double overlap_ns = hd_overlaps_judge(&exchanges->overlaps, waits, overlapping);
    double steady_ns = sums->idle_ns * share_of_blame(sums, own);
    double turn_ns = overlap_ns * exchanges->turn_idle_per_overlap;
    lateness->waited_ns = own->stay_ns - sums->least_ns + turn_wait_ns(exchanges, sums);
    if (steady_ns + turn_ns <= 0)
        return;
    double excess_ns = compare_work(exchanges, own, waits, lateness->shares);
    double others = sums->threads - own->threads;
    /* Work that the others never do places a turn more sharply than timelines can. */
    if (turn_ns > 0 && (excess_ns - shortness_of(sums, own)) * others > turn_ns / 2) {
        lateness->caused_ns = steady_ns + turn_ns;
        return;
    }
    double explained_ns = excess_ns * others;
    double by_excess_ns = SLACK * explained_ns >= steady_ns ? steady_ns : explained_ns;
    double by_turns_ns = is_ring(sums) ? 0 : turn_ns;
    lateness->caused_ns = by_excess_ns + by_turns_ns;
    lateness->chain_ns = steady_ns + turn_ns - lateness->caused_ns;
    scale(overlapping, 1 / MAX(overlap_ns, 1));
    g_array_append_vals(lateness->chain_shares, overlapping->data, overlapping->len);
    if (by_turns_ns <= 0)
        return;
    scale(lateness->shares, by_excess_ns / lateness->caused_ns);
    scale(overlapping, by_turns_ns / lateness->caused_ns);
    g_array_append_vals(lateness->shares, overlapping->data, overlapping->len);
}
