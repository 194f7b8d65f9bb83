#include "core/tally/look_times.h"

#include "core/base/attributes.h"
#include "core/base/hash.h"

/* A slot is a share of the run so far. It is a smaller one while threads keep falling asleep, since
 * each look takes a processor from the program, and only then finds anything new. */
#define SHORTEST_SLOT_NS (1ULL << 22)
#define LONGEST_USUAL_NS (32 * HD_MILLISECOND)
#define LONGEST_CALM_NS (128 * HD_MILLISECOND)
#define KEEN_DIVISOR 250
#define CALM_DIVISOR 40
/* A look reads the clock of every thread, so hundreds of them make the slot longer. */
#define TIME_FOR_A_THREAD_NS (25 * HD_MICROSECOND)
#define LONGEST_CROWDED_NS (64 * HD_MILLISECOND)

uint64_t hd_look_slot_ns(uint64_t elapsed_ns, uint32_t threads, hd_pace pace)
{
    uint64_t share_ns = elapsed_ns / (pace == HD_PACE_KEEN ? KEEN_DIVISOR : CALM_DIVISOR);
    uint64_t wanted_ns = HD_MIN(share_ns, LONGEST_USUAL_NS);
    if (pace == HD_PACE_CALM)
        wanted_ns = HD_MAX(wanted_ns, HD_MIN(elapsed_ns / KEEN_DIVISOR, LONGEST_CALM_NS));
    wanted_ns = HD_MAX(wanted_ns, HD_MIN(threads * TIME_FOR_A_THREAD_NS, LONGEST_CROWDED_NS));
    uint64_t slot_ns = SHORTEST_SLOT_NS;
    while (slot_ns + slot_ns / 2 < wanted_ns)
        slot_ns *= 2;
    return slot_ns;
}

/* Drawn at random, so that a program that sleeps in a rhythm is seen in every phase of that. */
static uint64_t look_in(uint64_t slot, uint64_t slot_ns)
{
    return slot * slot_ns + hd_hash_pair(slot, 0) % (slot_ns / 2);
}

uint64_t hd_time_to_next_look_ns(uint64_t epoch_ns, uint64_t slot_ns)
{
    uint64_t slot = epoch_ns / slot_ns;
    while (look_in(slot, slot_ns) < epoch_ns + slot_ns / 8)
        slot++;
    return look_in(slot, slot_ns) - epoch_ns;
}
