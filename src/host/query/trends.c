#include "host/query/trends.h"

#include <math.h>

#define PERIODS 12
#define THIRD (PERIODS / 3)
#define LEAST_SAMPLES_IN_A_PERIOD 6
/* Chance gives a line this good a fit once in 20,000 tries. */
#define LEAST_FIT 0.8
/* Where the other work shrinks instead, most of the rise comes at the very end. */
#define MOST_LAST_RISE 0.5
#define LEAST_FELT 0.4

typedef enum {
    SPENT_WAITING,
    SPENT_ELSEWHERE,
    SPENT_INSIDE,
    SPENT_KINDS
} spent_kind;

typedef struct {
    double ns[SPENT_KINDS];
    double visits; /* how often the thread came to the calls from its other work */
} period;

static bool is_work(const hd_cost *cost)
{
    return cost->state != HD_STATE_IDLE && cost->state != HD_STATE_MPI;
}

static const hd_bin_record *bin_at(const hd_thread_profile *thread, guint index)
{
    return &g_array_index(thread->bins, hd_bin_record, index);
}

static double bin_ns(const hd_thread_profile *thread, guint index)
{
    return (double)thread->bin_ns * bin_at(thread, index)->filled / HD_BIN_FULL;
}

static bool is_inside(const hd_thread_profile *thread, const spent_kind *kinds, guint index)
{
    return bin_at(thread, index)->filled && kinds[bin_at(thread, index)->total] == SPENT_INSIDE;
}

/* The periods run from the first visit to the last, which leaves out the setting up. */
static void cut(const hd_thread_profile *thread, const spent_kind *kinds, period periods[PERIODS])
{
    guint first = 0, end = thread->bins->len;
    while (first < end && !is_inside(thread, kinds, first))
        first++;
    while (first < end && !is_inside(thread, kinds, end - 1))
        end--;
    double other_ns = 0, passed_ns = 0;
    for (guint i = first; i < end; i++) {
        if (bin_at(thread, i)->filled && kinds[bin_at(thread, i)->total] == SPENT_ELSEWHERE)
            other_ns += bin_ns(thread, i);
    }
    spent_kind last = SPENT_ELSEWHERE;
    for (guint i = first; i < end && other_ns > 0; i++) {
        if (!bin_at(thread, i)->filled)
            continue;
        spent_kind kind = kinds[bin_at(thread, i)->total];
        period *now = &periods[MIN((guint)(PERIODS * passed_ns / other_ns), PERIODS - 1)];
        now->ns[kind] += bin_ns(thread, i);
        now->visits += kind == SPENT_INSIDE && last == SPENT_ELSEWHERE;
        passed_ns += kind == SPENT_ELSEWHERE ? bin_ns(thread, i) : 0;
        last = kind == SPENT_WAITING ? last : kind;
    }
}

static double mean_of(const double *values, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum / count;
}

static double squares_about_mean(const double *values, int count)
{
    double mean = mean_of(values, count), sum = 0;
    for (int i = 0; i < count; i++)
        sum += (values[i] - mean) * (values[i] - mean);
    return sum;
}

/* The slope of the best line, and in `explained` the squares that it accounts for. */
static double slope_of(const double *values, int count, double *explained)
{
    double moment = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        double offset = i - (count - 1) / 2.0;
        moment += offset * values[i];
        squares += offset * offset;
    }
    *explained = moment * moment / squares;
    return moment / squares;
}

/* A jump from one level to another is a new phase, so a line must fit better than any jump. */
static bool rises_steadily(const double ratios[PERIODS])
{
    double roots[PERIODS], explained; /* The roots of counts all have about the same noise. */
    for (int i = 0; i < PERIODS; i++)
        roots[i] = sqrt(ratios[i]);
    double all = squares_about_mean(roots, PERIODS);
    if (slope_of(roots, PERIODS, &explained) <= 0 || explained < LEAST_FIT * all)
        return false;
    for (int i = 1; i < PERIODS; i++) {
        if (squares_about_mean(roots, i) + squares_about_mean(roots + i, PERIODS - i) <=
            all - explained)
            return false;
    }
    return true;
}

/* Where visits are long enough to be told apart, they must themselves get longer. */
static bool keeps_its_length(const period periods[PERIODS], double sample_ns)
{
    period thirds[2] = {0};
    for (int i = 0; i < 2 * THIRD; i++) {
        thirds[i / THIRD].ns[SPENT_INSIDE] += periods[i].ns[SPENT_INSIDE];
        thirds[i / THIRD].ns[SPENT_ELSEWHERE] += periods[i].ns[SPENT_ELSEWHERE];
        thirds[i / THIRD].visits += periods[i].visits;
    }
    double inside_ns = thirds[0].ns[SPENT_INSIDE], other_ns = thirds[0].ns[SPENT_ELSEWHERE];
    double visits_by_chance = inside_ns * other_ns / (inside_ns + other_ns) / sample_ns;
    return thirds[0].visits < visits_by_chance / 2 &&
           thirds[1].visits > thirds[0].visits * sqrt(thirds[1].ns[SPENT_INSIDE] / inside_ns);
}

/* The sum of the values beyond the one at the very start, which the first third points back to. */
static double excess_of(const double values[PERIODS])
{
    double unused, early = mean_of(values, THIRD);
    double first = early - MAX(slope_of(values, THIRD, &unused), 0) * PERIODS / 6;
    return (mean_of(values, PERIODS) - MAX(first, 0)) * PERIODS;
}

static double rise_of(const double values[PERIODS])
{
    return mean_of(values + PERIODS - THIRD, THIRD) - mean_of(values, THIRD);
}

static bool judge(const period periods[PERIODS], double sample_ns, hd_trend *trend)
{
    double ratios[PERIODS], with_waits[PERIODS], other_ns = 0;
    for (int i = 0; i < PERIODS; i++) {
        const double *ns = periods[i].ns;
        if (ns[SPENT_ELSEWHERE] < LEAST_SAMPLES_IN_A_PERIOD * sample_ns)
            return false;
        ratios[i] = ns[SPENT_INSIDE] / ns[SPENT_ELSEWHERE];
        with_waits[i] = ratios[i] + ns[SPENT_WAITING] / ns[SPENT_ELSEWHERE];
        other_ns += ns[SPENT_ELSEWHERE] / PERIODS;
    }
    double early = ratios[0], late = ratios[PERIODS - 1];
    bool soars = late - mean_of(ratios + PERIODS - 3, 2) > MOST_LAST_RISE * (late - early);
    /* Growth that only uses up time in which the thread would have waited slows nothing down. */
    double felt = rise_of(ratios) > 0 ? MIN(rise_of(with_waits) / rise_of(ratios), 1) : 0;
    trend->excess_ns = other_ns * excess_of(ratios) * felt;
    trend->early_share = early / (1 + early);
    trend->late_share = late / (1 + late);
    return rises_steadily(ratios) && !soars && !keeps_its_length(periods, sample_ns) &&
           felt >= LEAST_FELT;
}

static bool follow(const hd_call_tree *tree, const hd_thread_profile *thread, double sample_ns,
                   hd_trend *trend)
{
    g_autofree bool *is_below = g_new0(bool, tree->nodes->len);
    is_below[trend->node] = true;
    for (hd_id id = trend->node + 1; id < tree->nodes->len; id++)
        is_below[id] = is_below[hd_call_tree_node(tree, id)->parent];
    g_autofree spent_kind *kinds = g_new0(spent_kind, thread->costs->len);
    for (guint i = 0; i < thread->costs->len; i++) {
        const hd_cost *cost = hd_cost_at(thread->costs, i);
        if (is_work(cost))
            kinds[i] = is_below[tree->node_of_path[cost->path]] ? SPENT_INSIDE : SPENT_ELSEWHERE;
    }
    period periods[PERIODS] = {0};
    cut(thread, kinds, periods);
    return judge(periods, sample_ns, trend);
}

GArray *hd_rising_trends(const hd_call_tree *tree, const hd_thread_profile *thread,
                         double least_share)
{
    g_autofree double *work_ns = g_new0(double, tree->nodes->len);
    g_autofree double *most_in_callee_ns = g_new0(double, tree->nodes->len);
    for (guint i = 0; i < thread->costs->len; i++) {
        const hd_cost *cost = hd_cost_at(thread->costs, i);
        work_ns[tree->node_of_path[cost->path]] += is_work(cost) ? (double)cost->time_ns : 0;
    }
    double all_ns = (double)hd_costs_total(thread->costs, HD_METRIC_TIME);
    double samples = (double)hd_costs_total(thread->costs, HD_METRIC_SAMPLES);
    double sample_ns = MAX(all_ns / MAX(samples, 1), (double)thread->bin_ns);
    GArray *trends = g_array_new(FALSE, FALSE, sizeof(hd_trend));
    for (hd_id id = tree->nodes->len - 1; id > 0; id--) {
        hd_id parent = hd_call_tree_node(tree, id)->parent;
        work_ns[parent] += work_ns[id];
        most_in_callee_ns[parent] = MAX(most_in_callee_ns[parent], work_ns[id]);
        hd_trend trend = {.node = id};
        if (work_ns[id] > least_share * all_ns &&
            most_in_callee_ns[id] < HD_NEARLY_ALL * work_ns[id] &&
            follow(tree, thread, sample_ns, &trend))
            g_array_append_val(trends, trend);
    }
    return trends;
}
