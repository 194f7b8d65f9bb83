#include "core/tally/bins.h"

#include "core/base/attributes.h"
#include "core/base/hash.h"

#include <stdbool.h>

/* The clocks disagree by about this much, which is not worth a search for an old gap. */
#define NOISE_NS (20 * HD_MICROSECOND)

void hd_bins_init(hd_bins *timeline, hd_segment *segment, uint32_t number, hd_thread_record *thread,
                  uint64_t now_ns)
{
    *timeline = (hd_bins){.thread = thread};
    hd_table_init(&timeline->records, segment, HD_KIND_BIN, number, sizeof(hd_bin_record),
                  HD_TIMELINE_BINS);
    thread->origin_ns = now_ns;
    thread->bin_ns = HD_MILLISECOND;
}

/* True `part` times out of `whole`. */
static bool draw(hd_bins *timeline, uint64_t part, uint64_t whole)
{
    return part >= whole ||
           hd_hash_pair(++timeline->draws, timeline->thread->origin_ns) % whole < part;
}

static uint16_t fraction(uint64_t part, uint64_t whole)
{
    return (uint16_t)((double)HD_MIN(part, whole) / (double)whole * HD_BIN_FULL + 0.5);
}

static hd_bin_record take_bin(hd_bins *timeline, uint32_t index)
{
    hd_bin_record *bin = hd_table_reach(&timeline->records, index), taken = {0};
    if (bin) {
        taken = *bin;
        *bin = (hd_bin_record){0};
    }
    return taken;
}

static void double_width(hd_bins *timeline)
{
    uint64_t width = timeline->thread->bin_ns, open = timeline->end_ns / width;
    timeline->thread->bin_ns = 0;
    atomic_signal_fence(memory_order_seq_cst);
    for (uint32_t index = 0; index < HD_TIMELINE_BINS; index += 2) {
        hd_bin_record early = take_bin(timeline, index), late = take_bin(timeline, index + 1);
        if (index + 1 == open)
            timeline->open_ns += (uint64_t)((double)width * early.filled / HD_BIN_FULL);
        uint32_t filled = (uint32_t)early.filled + late.filled;
        hd_bin_record *bin = filled ? hd_table_reach(&timeline->records, index / 2) : NULL;
        if (bin) {
            *bin = draw(timeline, early.filled, filled) ? early : late;
            bin->filled = (uint16_t)((filled + 1) / 2);
        }
    }
    timeline->full_from = timeline->full_to = 0;
    atomic_signal_fence(memory_order_seq_cst);
    timeline->thread->bin_ns = 2 * width;
}

static void move_end(hd_bins *timeline, uint64_t now_ns)
{
    const hd_thread_record *thread = timeline->thread;
    if (now_ns <= thread->origin_ns + timeline->end_ns)
        return;
    uint64_t end_ns = now_ns - thread->origin_ns;
    while (end_ns >= thread->bin_ns * HD_TIMELINE_BINS)
        double_width(timeline);
    if (end_ns / thread->bin_ns != timeline->end_ns / thread->bin_ns)
        timeline->open_ns = 0;
    timeline->end_ns = end_ns;
}

/* Adds `part_ns` of `charge` to a bin that holds `held_ns`. */
static void mix(hd_bins *timeline, hd_bin_record *bin, uint64_t held_ns, hd_bin_record charge,
                uint64_t part_ns)
{
    if (draw(timeline, part_ns, held_ns + part_ns))
        *bin = charge;
    bin->filled = fraction(held_ns + part_ns, timeline->thread->bin_ns);
}

static void fill_gaps(hd_bins *timeline, uint32_t open, hd_bin_record charge, uint64_t left_ns)
{
    uint64_t width = timeline->thread->bin_ns;
    uint32_t full_from = open;
    while (full_from > 0 && left_ns > 0) {
        if (full_from == timeline->full_to && timeline->full_from < full_from) {
            if (left_ns < NOISE_NS)
                break;
            full_from = timeline->full_from;
            continue;
        }
        hd_bin_record *bin = hd_table_reach(&timeline->records, full_from - 1);
        if (!bin || (bin->filled == HD_BIN_FULL && left_ns < NOISE_NS))
            break;
        uint64_t room_ns = width * (HD_BIN_FULL - bin->filled) / HD_BIN_FULL;
        uint64_t part_ns = HD_MIN(left_ns, room_ns);
        if (part_ns > 0)
            mix(timeline, bin, width - room_ns, charge, part_ns);
        left_ns -= part_ns;
        full_from -= part_ns == room_ns;
    }
    if (open - full_from >= timeline->full_to - timeline->full_from) {
        timeline->full_from = full_from;
        timeline->full_to = open;
    }
}

void hd_bins_add(hd_bins *timeline, uint32_t total, uint64_t time_ns, uint64_t cpu_ns,
                 uint64_t now_ns)
{
    if (time_ns == 0)
        return;
    move_end(timeline, now_ns);
    uint64_t width = timeline->thread->bin_ns, passed_ns = timeline->end_ns % width;
    uint64_t part_ns = HD_MIN(time_ns, passed_ns - HD_MIN(timeline->open_ns, passed_ns));
    uint32_t open = (uint32_t)(timeline->end_ns / width);
    hd_bin_record charge = {.total = total, .on_cpu = fraction(cpu_ns, time_ns)};
    hd_bin_record *bin = hd_table_reach(&timeline->records, open);
    if (bin && part_ns > 0)
        mix(timeline, bin, timeline->open_ns, charge, part_ns);
    timeline->open_ns += part_ns;
    fill_gaps(timeline, open, charge, time_ns - part_ns);
}
