/* When the monitor looks at its process. Signal-safe.
 *
 * The time since 1970 is cut into slots, with one look in each. Every process draws the same moment
 * for a slot, so ranks that meet often lose that time together, and not each in turn. */
#pragma once

#include <stdint.h>

typedef enum {
    HD_PACE_KEEN,   /* threads keep falling asleep */
    HD_PACE_CALM,   /* the latest looks found nothing new */
    HD_PACE_STEADY, /* likewise, but something else depends on the looks */
} hd_pace;

/* A power of two from about 4 to 134 ms, which grows with the age of the process. */
uint64_t hd_look_slot_ns(uint64_t elapsed_ns, uint32_t threads, hd_pace pace);

/* At least an eighth of a slot. */
uint64_t hd_time_to_next_look_ns(uint64_t epoch_ns, uint64_t slot_ns);
