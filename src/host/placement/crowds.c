#include "host/placement/crowds.h"

#define LEAST_THROTTLED_SHARE 0.1
/* Of one processor. The kernel counts in ticks, and the launcher and heddle need some time too. */
#define LEAST_FOREIGN_SHARE 0.1
/* Without the processors' load, only wanting this much more than there is proves crowding. */
#define CLEAR_EXCESS 1.1

double hd_presence_of(const hd_crowding *crowding, const hd_placed_process *process)
{
    return (double)(process->end_ns - process->start_ns) / crowding->span_ns;
}

bool hd_host_is_throttled(const hd_host *host)
{
    const hd_throttling *throttling = &host->facts.throttling;
    return host->facts.quota_us && host->facts.period_us && throttling->throttled_periods > 1 &&
           (double)throttling->throttled_periods >=
               LEAST_THROTTLED_SHARE * (double)throttling->periods;
}

/* Neighbouring threads are mostly of one crowd, so the search starts at the latest. */
static guint crowd_for(GArray *crowds, const hd_processor_mask *allowed)
{
    for (guint i = crowds->len; i-- > 0;) {
        if (hd_masks_are_equal(&g_array_index(crowds, hd_crowd, i).allowed, allowed))
            return i;
    }
    g_array_append_vals(crowds,
                        &(hd_crowd){.allowed = *allowed, .processors = hd_mask_count(allowed)}, 1);
    return crowds->len - 1;
}

static void form_crowds(hd_crowding *crowding)
{
    const hd_host *host = crowding->host;
    g_autofree guint *numbers = g_new0(guint, host->threads->len + 1);
    for (guint i = 0; i < host->threads->len; i++) {
        const hd_placed_thread *thread = HD_THREAD_OF(host, i);
        if (!hd_thread_is_busy(host, thread))
            continue;
        numbers[i] = crowd_for(crowding->crowds, &thread->allowed) + 1;
        hd_crowd *crowd = HD_CROWD_OF(crowding, numbers[i] - 1);
        double presence = hd_presence_of(crowding, HD_PROCESS_OF(host, thread->process));
        crowd->threads += presence;
        crowding->threads += presence;
        crowd->wanted_ns += (double)thread->cpu_ns + (double)thread->queued_ns;
        crowd->queued_ns += (double)thread->queued_ns;
        hd_mask_add_all(&crowd->used, &thread->used);
        hd_mask_add_all(&crowding->allowed, &thread->allowed);
    }
    for (guint i = 0; i < host->threads->len; i++)
        crowding->crowd_of[i] = numbers[i] ? HD_CROWD_OF(crowding, numbers[i] - 1) : NULL;
}

static void count_rivals(const hd_crowding *crowding, hd_crowd *crowd)
{
    for (guint i = 0; i < crowding->crowds->len; i++) {
        const hd_crowd *other = HD_CROWD_OF(crowding, i);
        if (other == crowd || (other->processors < crowd->processors &&
                               hd_mask_covers(&crowd->allowed, &other->allowed))) {
            crowd->rivals += other->threads;
            crowd->rivals_wanted_ns += other->wanted_ns;
        }
    }
}

/* All of the job's time that may have been spent on these processors. */
static double own_time_on(const hd_host *host, const hd_processor_mask *processors)
{
    double own_ns = 0;
    for (guint p = 0; p < host->processes->len; p++) {
        const hd_placed_process *process = HD_PROCESS_OF(host, p);
        double elsewhere_ns = 0;
        bool is_there = !process->threads;
        for (uint32_t t = 0; t < process->threads; t++) {
            const hd_placed_thread *thread = HD_THREAD_OF(host, process->first_thread + t);
            bool meets = hd_masks_meet(&thread->allowed, processors);
            is_there |= meets;
            elsewhere_ns += meets ? 0 : (double)thread->cpu_ns;
        }
        own_ns += is_there ? MAX((double)process->cpu_ns - elsewhere_ns, 0) : 0;
    }
    return own_ns;
}

static void measure_others(const hd_crowding *crowding, hd_crowd *crowd)
{
    const hd_host *host = crowding->host;
    double taken = 0, stolen = 0;
    HD_EACH_PROCESSOR(processor, &crowd->allowed) {
        if (!HD_PROCESSOR_OF(host, processor)->counted_ns)
            continue;
        taken += 1 - hd_idle_share(host, processor);
        stolen += hd_stolen_share(host, processor);
    }
    double foreign_ns = taken * crowding->span_ns - own_time_on(host, &crowd->allowed);
    if (foreign_ns < LEAST_FOREIGN_SHARE * crowding->span_ns)
        return;
    crowd->foreign_ns = foreign_ns;
    crowd->stolen_ns = MIN(stolen * crowding->span_ns, foreign_ns);
}

static double throttled_share(const hd_crowding *crowding)
{
    const hd_host *host = crowding->host;
    double queued_ns = 0;
    for (guint i = 0; i < crowding->crowds->len; i++)
        queued_ns += HD_CROWD_OF(crowding, i)->queued_ns;
    if (!hd_host_is_throttled(host) || queued_ns <= 0)
        return 0;
    double throttled_ns = (double)host->facts.throttling.throttled_ns * crowding->span_ns /
                          (double)MAX(host->facts.watched_ns, 1);
    double on_each = MAX(crowding->threads / hd_mask_count(&crowding->allowed), 1);
    return MIN(throttled_ns * on_each / queued_ns, 1);
}

/* While a processor is withheld, all threads that share it wait. */
static void divide_waits(const hd_crowding *crowding, hd_crowd *crowd, double throttled)
{
    double left_ns = crowd->queued_ns * (1 - throttled);
    crowd->throttled_ns = crowd->queued_ns - left_ns;
    if (crowding->knows_load && left_ns > LEAST_FOREIGN_SHARE * crowding->span_ns)
        measure_others(crowding, crowd);
    crowd->displaced_ns =
        MIN(left_ns, crowd->foreign_ns * MAX(crowd->rivals / crowd->processors, 1));
    bool is_crowded =
        crowd->rivals > crowd->processors + 0.5 &&
        (crowding->knows_load ||
         crowd->rivals_wanted_ns > CLEAR_EXCESS * crowd->processors * crowding->span_ns);
    crowd->crowded_ns = is_crowded ? left_ns - crowd->displaced_ns : 0;
}

hd_crowding hd_crowding_of(const hd_host *host)
{
    hd_crowding crowding = {.host = host,
                            .span_ns = (double)MAX(hd_host_span_ns(host), 1),
                            .knows_load = hd_host_knows_load(host),
                            .crowds = g_array_new(FALSE, FALSE, sizeof(hd_crowd)),
                            .crowd_of = g_new0(const hd_crowd *, host->threads->len + 1)};
    for (guint i = 0; i < host->processes->len; i++)
        crowding.cpu_ns += (double)HD_PROCESS_OF(host, i)->cpu_ns;
    form_crowds(&crowding);
    double throttled = throttled_share(&crowding);
    for (guint i = 0; i < crowding.crowds->len; i++) {
        count_rivals(&crowding, HD_CROWD_OF(&crowding, i));
        divide_waits(&crowding, HD_CROWD_OF(&crowding, i), throttled);
    }
    return crowding;
}

void hd_crowding_clear(hd_crowding *crowding)
{
    g_array_unref(crowding->crowds);
    g_free((void *)crowding->crowd_of);
}
