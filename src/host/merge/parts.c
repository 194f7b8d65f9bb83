#include "host/merge/parts.h"

#include <string.h>

#define HD_ENTRY(name) extern const hd_part name;
#include "registry/part.inc"
#undef HD_ENTRY

static const hd_part *const registry[] = {
#define HD_ENTRY(name) &(name),
#include "registry/part.inc" // NOLINT(readability-duplicate-include)
};
#define PART_COUNT G_N_ELEMENTS(registry)

typedef struct {
    const hd_part *part;
    hd_sharing sharing; /* all NULL for a part without */
    void *state;
} running;

struct hd_parts {
    hd_merge *merge;
    running all[PART_COUNT];
    GByteArray *note;
    hd_pass pass; /* being pooled */
};

static void begin_all(hd_parts *parts)
{
    for (running *at = parts->all; at < parts->all + PART_COUNT; at++) {
        if (at->part->begin && (parts->merge->writer || at->part->sharing))
            at->state = at->part->begin(parts->merge);
    }
}

static void end_all(hd_parts *parts)
{
    for (running *at = parts->all; at < parts->all + PART_COUNT; at++) {
        if (parts->merge->writer && at->part->end)
            at->part->end(at->state, parts->merge);
        if (!parts->merge->writer && at->sharing.discard)
            at->sharing.discard(at->state);
    }
}

hd_parts *hd_parts_begin(hd_merge *merge)
{
    hd_parts *parts = g_new(hd_parts, 1);
    *parts = (hd_parts){.merge = merge, .note = g_byte_array_new()};
    for (size_t i = 0; i < PART_COUNT; i++) {
        const hd_part *part = registry[i];
        g_assert(part->sharing || (!part->survey && (part->awaits || !part->add)));
        parts->all[i] = (running){part, part->sharing ? *part->sharing : (hd_sharing){0}, NULL};
    }
    begin_all(parts);
    return parts;
}

void hd_parts_end(hd_parts *parts)
{
    end_all(parts);
    g_byte_array_unref(parts->note);
    g_free(parts);
}

void hd_parts_finish(hd_merge *merge)
{
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (registry[i]->finish)
            registry[i]->finish(merge);
    }
}

static bool awaits(const hd_part *part, const hd_segment_image *image)
{
    return part->awaits && image && hd_segment_image_has_any(image, part->awaits);
}

bool hd_parts_need_leader_for(const hd_segment_image *image)
{
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (awaits(registry[i], image))
            return true;
    }
    return false;
}

void hd_parts_foresee(hd_parts *parts, const hd_merged_process *process)
{
    hd_path_table_set_asking(hd_naming_path_table(parts->merge->naming), true);
    for (running *at = parts->all; at < parts->all + PART_COUNT; at++) {
        if (at->sharing.foresee)
            at->sharing.foresee(parts->merge, process);
    }
    hd_path_table_set_asking(hd_naming_path_table(parts->merge->naming), false);
}

void hd_parts_survey(hd_parts *parts, hd_merged_process *process)
{
    for (running *at = parts->all; at < parts->all + PART_COUNT; at++) {
        if (at->part->survey)
            at->part->survey(at->state, parts->merge, process);
    }
}

/* The leader's share of a part's work on one process. */
static void collect(hd_parts *parts, const running *at, hd_merged_process *process, hd_buffer note)
{
    if (at->sharing.collect && hd_buffer_size(&note))
        at->sharing.collect(at->state, parts->merge, process, &note);
    if (at->part->add && awaits(at->part, process->image))
        at->part->add(at->state, parts->merge, process);
}

void hd_parts_add(hd_parts *parts, hd_merged_process *process, GByteArray *notes)
{
    for (running *at = parts->all; at < parts->all + PART_COUNT; at++) {
        process->note = g_byte_array_set_size(parts->note, 0);
        if (at->part->add && at->part->sharing)
            at->part->add(at->state, parts->merge, process);
        if (parts->merge->writer)
            collect(parts, at, process, hd_buffer_open(parts->note));
        else
            hd_buffer_put_block(notes, parts->note->data, parts->note->len);
    }
}

void hd_parts_collect(hd_parts *parts, hd_merged_process *process, hd_buffer *notes)
{
    for (running *at = parts->all; at < parts->all + PART_COUNT; at++)
        collect(parts, at, process, hd_buffer_take_block(notes));
}

static void hand_over(void *context, GByteArray *sums)
{
    hd_parts *parts = context;
    for (running *at = parts->all; at < parts->all + PART_COUNT; at++) {
        if (at->sharing.hand_over)
            at->sharing.hand_over(at->state, parts->pass, sums);
    }
}

static void take_over(void *context, hd_buffer *sums)
{
    hd_parts *parts = context;
    for (running *at = parts->all; at < parts->all + PART_COUNT; at++) {
        if (at->sharing.take_over)
            at->sharing.take_over(at->state, parts->pass, sums);
    }
}

void hd_parts_pool(hd_parts *parts, hd_workers *workers, hd_pass pass)
{
    parts->pass = pass;
    hd_workers_reduce(workers, hand_over, take_over, parts);
    if (pass != HD_PASS_SURVEY || workers->size == 1)
        return;
    g_autoptr(GByteArray) pooled = g_byte_array_new();
    if (workers->member == 0) {
        hand_over(parts, pooled);
    } else {
        end_all(parts);
        begin_all(parts);
    }
    g_autoptr(GByteArray) heard = hd_workers_broadcast(workers, pooled);
    hd_buffer sums = hd_buffer_open(heard);
    if (workers->member != 0)
        take_over(parts, &sums);
}
