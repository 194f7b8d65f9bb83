/* A counter is its numbers in hexadecimal, each with a colon, and then its name and a plus. */
#include "core/format/counters.h"

#include <string.h>

enum {
    IN_USER_CODE = 1,
    IN_KERNEL = 2,
    IS_CLOCK = 4
};

void hd_counter_append(hd_string_builder *text, const hd_counter *counter)
{
    const hd_perf_event *event = &counter->event;
    unsigned flags = (event->in_user_code ? IN_USER_CODE : 0) | (event->in_kernel ? IN_KERNEL : 0) |
                     (counter->is_clock ? IS_CLOCK : 0);
    hd_append_format(text, "%x:%" PRIx64 ":%" PRIx64 ":%" PRIx64 ":%" PRIx64 ":%x:%s+", event->type,
                     event->config[0], event->config[1], event->config[2], counter->first_period,
                     flags, counter->name);
}

static uint64_t read_field(const char **text)
{
    uint64_t number = hd_read_number(text, 16);
    *text += **text == ':';
    return number;
}

bool hd_counter_read(const char **text, hd_counter *counter)
{
    *counter = (hd_counter){.event.type = (uint32_t)read_field(text)};
    for (int i = 0; i < 3; i++)
        counter->event.config[i] = read_field(text);
    counter->first_period = read_field(text);
    uint64_t flags = read_field(text);
    counter->event.in_user_code = flags & IN_USER_CODE;
    counter->event.in_kernel = flags & IN_KERNEL;
    counter->is_clock = flags & IS_CLOCK;
    size_t length = 0;
    for (; **text && **text != '+' && length + 1 < sizeof counter->name; ++*text)
        counter->name[length++] = **text;
    return length > 0 && **text == '+' && ++*text;
}

hd_metric hd_counter_metric(const hd_counter *counter)
{
    hd_metric metric = {.source = "`heddle run --counters`",
                        .unit = counter->is_clock ? HD_UNIT_NANOSECONDS : HD_UNIT_COUNT,
                        .kind = HD_METRIC_SAMPLED};
    memcpy(metric.name, counter->name, sizeof metric.name);
    memcpy(metric.words, counter->name, sizeof metric.words);
    return metric;
}
