/* Joins the equal faults of all ranks into findings, less those that are suppressed. */
#include "core/format/checks.h"
#include "core/job/run_folder.h"
#include "host/checks/check_findings.h"
#include "host/checks/checks.h"
#include "host/checks/helper_programs.h"
#include "host/checks/lasting_arrays.h"
#include "host/checks/suppressions.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    char *message;
    hd_id path;
    hd_rank_set *ranks;
} place;

typedef struct fault {
    hd_fault_kind kind;
    char *rule, *counted;
    uint64_t count, bytes;
    place places[1 + HD_FAULT_RELATED_MAX]; /* the culprit's, then the related ones */
    guint order;                            /* in which it was met */
    struct fault *next_side;                /* a ring of the faults that tell of the same event */
} fault;

typedef struct {
    GPtrArray *faults; /* in the order met */
    GHashTable *by_key, *by_event;
    unsigned ran;
    GHashTable *lasting_by_site;
    const char *subject;
    GPtrArray *helpers; /* the names of those with faults */
} gathering;

static void free_fault(gpointer data)
{
    fault *entry = data;
    for (size_t i = 0; i < G_N_ELEMENTS(entry->places) && entry->places[i].message; i++) {
        g_free(entry->places[i].message);
        g_array_unref(entry->places[i].ranks);
    }
    g_free(entry->rule);
    g_free(entry->counted);
    g_free(entry);
}

static void *begin(hd_merge *merge)
{
    gathering *state = g_new(gathering, 1);
    *state = (gathering){.faults = g_ptr_array_new_with_free_func(free_fault),
                         .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .by_event = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .lasting_by_site = g_hash_table_new(NULL, NULL),
                         .subject = hd_job_subject(merge->job, merge->run->command),
                         .helpers = g_ptr_array_new()};
    return state;
}

static bool is_side_of(const fault *one, const fault *other)
{
    const fault *side = one;
    while (side != other && side->next_side != one)
        side = side->next_side;
    return side == other;
}

static void join_sides(gathering *state, fault *entry, uint64_t world, uint64_t event)
{
    char *key = g_strdup_printf("%s %" PRIx64 " %" PRIx64, entry->rule, world, event);
    fault *known = g_hash_table_lookup(state->by_event, key);
    if (known && !is_side_of(known, entry)) {
        fault *next = known->next_side;
        known->next_side = entry->next_side;
        entry->next_side = next;
    }
    g_hash_table_insert(state->by_event, key, entry);
}

static void add_fault(gathering *state, hd_merge *merge, const hd_merged_process *merged,
                      const hd_fault_record *record, uint64_t event)
{
    hd_related_record stated[1 + HD_FAULT_RELATED_MAX] = {{record->message, record->path, 0}};
    memcpy(stated + 1, record->related, sizeof record->related);
    hd_id paths[G_N_ELEMENTS(stated)];
    size_t count = 0;
    const char *rule = hd_segment_image_text(merged->image, record->rule);
    g_autoptr(GString) key = g_string_new(rule);
    do {
        paths[count] = hd_merge_fault_path(merge, stated[count].path);
        g_string_append_printf(key, " %u", paths[count]);
    } while (++count < G_N_ELEMENTS(stated) && stated[count].message);

    fault *entry = g_hash_table_lookup(state->by_key, key->str);
    if (!entry) {
        entry = g_new(fault, 1);
        *entry = (fault){.kind = record->kind,
                         .rule = g_strdup(rule),
                         .counted = g_strdup(hd_segment_image_text(merged->image, record->counted)),
                         .order = state->faults->len,
                         .next_side = entry};
        g_ptr_array_add(state->faults, entry);
        g_hash_table_insert(state->by_key, g_strdup(key->str), entry);
    }
    if (event)
        join_sides(state, entry, hd_segment_image_header(merged->image)->world, event);
    entry->count = event ? MAX(entry->count, record->count) : entry->count + record->count;
    entry->bytes += record->bytes;
    for (size_t i = 0; i < count; i++) {
        place *at = &entry->places[i];
        if (!at->message)
            *at = (place){g_strdup(hd_segment_image_text(merged->image, stated[i].message)),
                          paths[i], hd_rank_set_new()};
        uint32_t other = MIN(stated[i].other_rank, INT32_MAX);
        hd_rank_set_add(at->ranks, other ? (int32_t)other - 1 : merged->process->rank);
    }
}

static void note_helper(gathering *state, const char *program)
{
    if (!g_ptr_array_find_with_equal_func(state->helpers, program, g_str_equal, NULL))
        g_ptr_array_add(state->helpers, (gpointer)program);
}

static void add(void *own, hd_merge *merge, hd_merged_process *merged)
{
    gathering *state = own;
    hd_records checks =
        hd_segment_image_table(merged->image, HD_KIND_CHECKS, HD_OWNER_PROCESS, sizeof(uint32_t));
    state->ran |= checks.count ? *(const uint32_t *)checks.records : 0;
    hd_records table = hd_segment_image_table(merged->image, HD_KIND_FAULT, HD_OWNER_PROCESS,
                                              sizeof(hd_fault_record));
    hd_records events = hd_segment_image_table(merged->image, HD_KIND_FAULT_EVENT, HD_OWNER_PROCESS,
                                               sizeof(uint64_t));
    bool is_helper = table.count && hd_process_is_helper(merged, state->subject);
    for (uint32_t i = 0; i < table.count; i++) {
        const hd_fault_record *record = (const hd_fault_record *)table.records + i;
        if (!record->count || record->kind >= HD_FAULT_KIND_COUNT)
            continue;
        if (is_helper &&
            hd_path_is_all_systems(merge->job->paths, hd_merge_fault_path(merge, record->path)))
            note_helper(state, merged->process->program);
        else if (!hd_leak_is_lasting_array(state->lasting_by_site, merge, merged->image, record))
            add_fault(state, merge, merged, record,
                      i < events.count ? ((const uint64_t *)events.records)[i] : 0);
    }
}

static char *message_with_amounts(const fault *entry)
{
    g_autoptr(GString) amounts = g_string_new(NULL);
    if (*entry->counted || entry->count > 1)
        g_string_printf(amounts, "%" PRIu64 " %s%s", entry->count,
                        *entry->counted ? entry->counted : "time", entry->count > 1 ? "s" : "");
    if (entry->bytes)
        g_string_append_printf(amounts, "%s%" PRIu64 " byte%s", amounts->len ? ", " : "",
                               entry->bytes, entry->bytes > 1 ? "s" : "");
    const char *message = *entry->places[0].message
                              ? entry->places[0].message
                              : "A fault whose description found no room in shared memory.";
    const char *rest = message + strcspn(message, "\n");
    const char *stop = rest > message && rest[-1] == '.' ? rest - 1 : rest;
    return amounts->len
               ? g_strdup_printf("%.*s (%s)%s", (int)(stop - message), message, amounts->str, stop)
               : g_strdup(message);
}

static void add_related(const hd_merge *merge, hd_finding *finding, const place *at,
                        const char *message)
{
    g_ptr_array_add(finding->related,
                    hd_merge_finding_at(merge, at->path, HD_FINDING_RELATED, at->ranks, message));
}

static hd_finding *finding_of(const hd_merge *merge, const fault *entry)
{
    g_autofree char *message = message_with_amounts(entry);
    hd_finding *finding =
        hd_merge_finding_at(merge, entry->places->path, hd_finding_kind_of_fault(entry->kind),
                            entry->places->ranks, message);
    finding->check_rule = g_strdup(entry->rule);
    finding->count = entry->count;
    finding->bytes = entry->bytes;
    /* A rank knows only the line of the other call, and that call's own rank has its whole stack.
     */
    for (const fault *side = entry->next_side; side != entry; side = side->next_side)
        add_related(merge, finding, side->places, entry->places[1].message);
    for (size_t i = 1;
         entry->next_side == entry && i < G_N_ELEMENTS(entry->places) && entry->places[i].message;
         i++)
        add_related(merge, finding, &entry->places[i], entry->places[i].message);
    return finding;
}

/* Of the sides of an event, the one with the fewest ranks is taken to be the mistaken one. It takes
 * the place of the side that was met first; for the later ones this is NULL. */
static const fault *culprit_among_sides(const fault *entry)
{
    const fault *culprit = entry;
    for (const fault *side = entry->next_side; side != entry; side = side->next_side) {
        if (side->order < entry->order)
            return NULL;
        if (hd_rank_set_size(side->places->ranks) < hd_rank_set_size(culprit->places->ranks))
            culprit = side;
    }
    return culprit;
}

/* Misuse stays in the order met, since the first fault often causes the next. */
static int by_gravity(gconstpointer a, gconstpointer b)
{
    const fault *first = *(fault *const *)a, *second = *(fault *const *)b;
    if (first->kind != second->kind)
        return first->kind < second->kind ? -1 : 1;
    return first->kind == HD_FAULT_LEAK
               ? (first->bytes < second->bytes) - (first->bytes > second->bytes)
               : 0;
}

/* Returns how many findings went. */
static guint drop_suppressed(hd_merge *merge)
{
    g_autofree char *text = hd_merge_read_file(merge, HD_FILE_SUPPRESSIONS, NULL);
    g_autoptr(GPtrArray) suppressions =
        text ? hd_suppressions_parse(HD_FILE_SUPPRESSIONS, text, NULL) : NULL;
    GPtrArray *findings = merge->job->findings;
    guint before = findings->len;
    for (guint i = before; suppressions && i-- > 0;) {
        if (hd_suppressions_match(suppressions, findings->pdata[i], merge->job->paths))
            g_ptr_array_remove_index(findings, i);
    }
    return before - findings->len;
}

static void end(void *own, hd_merge *merge)
{
    g_autofree gathering *state = own;
    g_autoptr(GPtrArray) faults = state->faults;
    g_ptr_array_sort(faults, by_gravity);
    for (guint i = 0; i < faults->len; i++) {
        const fault *culprit = culprit_among_sides(faults->pdata[i]);
        if (culprit)
            g_ptr_array_add(merge->job->findings, finding_of(merge, culprit));
    }
    hd_check_summary summary = {state->ran & ~merge->blind_checks, drop_suppressed(merge)};
    if (summary.ran || faults->len)
        hd_check_summary_write(merge->writer, merge->step, summary);
    hd_explain_helpers(merge->job, state->helpers);
    g_ptr_array_unref(state->helpers);
    g_hash_table_unref(state->by_key);
    g_hash_table_unref(state->by_event);
    g_hash_table_unref(state->lasting_by_site);
}

const hd_part hd_part_checks = {.begin = begin,
                                .add = add,
                                .end = end,
                                .awaits = (const uint32_t[]){HD_KIND_CHECKS, HD_KIND_FAULT, 0}};
