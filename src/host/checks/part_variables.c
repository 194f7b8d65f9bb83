/* Compares the buffers of MPI calls with the variables that they lie in. */
#include "core/format/checks.h"
#include "core/format/mpi_checks.h"
#include "host/checks/check_findings.h"
#include "host/symbols/elf/data_objects.h"

#include <dwarf.h>
#include <inttypes.h>

typedef struct {
    GHashTable *variables; /* by file and place, as ranks mostly have the same */
    GPtrArray *findings;
    GHashTable *by_key; /* the findings, by rule and path */
} judging;

static void *begin(G_GNUC_UNUSED hd_merge *merge)
{
    judging *state = g_new(judging, 1);
    *state = (judging){
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
        hd_findings_new(), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return state;
}

/* NULL without debug data. */
static const GArray *variables_of(judging *state, hd_merge *merge, const hd_buffer_record *record)
{
    Dwarf *dwarf = hd_merge_frame_dwarf(merge, record->frame);
    if (!dwarf)
        return NULL;
    hd_data_place place = {hd_frame_offset(record->frame), record->offset, record->frame_bytes};
    g_autofree char *key =
        g_strdup_printf("%p %" PRIu64 " %" PRId64, (void *)dwarf, place.address, place.offset);
    if (!g_hash_table_contains(state->variables, key))
        g_hash_table_insert(state->variables, g_strdup(key), hd_data_objects_at(dwarf, place));
    return g_hash_table_lookup(state->variables, key);
}

static bool is_too_small(const hd_data_object *variable, const hd_buffer_record *record)
{
    return record->bytes > variable->bytes - variable->bytes_before;
}

/* Characters and bytes may stand for anything. */
static bool has_other_type(const hd_data_object *variable, const hd_buffer_record *record)
{
    hd_number_class own = variable->encoding == DW_ATE_float      ? HD_NUMBER_REAL
                          : variable->encoding == DW_ATE_signed   ? HD_NUMBER_SIGNED
                          : variable->encoding == DW_ATE_unsigned ? HD_NUMBER_UNSIGNED
                                                                  : HD_NUMBER_OTHER;
    return own && record->number_class && variable->element_bytes > 1 &&
           record->element_bytes > 1 &&
           (own != record->number_class || variable->element_bytes != record->element_bytes);
}

/* NULL if the buffer suits any of the variables that share its place. */
static const hd_data_object *find_misfit(const GArray *variables, const hd_buffer_record *record)
{
    const hd_data_object *found = NULL;
    for (guint i = 0; variables && i < variables->len; i++) {
        const hd_data_object *each = &g_array_index(variables, hd_data_object, i);
        if (!is_too_small(each, record) && !has_other_type(each, record))
            return NULL;
        found = each->in_scope && each->name ? each : found;
    }
    return found;
}

static char *explain(const hd_data_object *variable, hd_segment_image *image,
                     const hd_buffer_record *record)
{
    const char *parameter = hd_segment_image_text(image, record->parameter);
    if (!is_too_small(variable, record))
        return g_strdup_printf("The buffer `%s` is given as %s, but the variable `%s` holds %s.",
                               parameter, hd_segment_image_text(image, record->basic),
                               variable->name, variable->element);
    return g_strdup_printf(
        "The buffer `%s` covers %" PRIu64 " bytes, but the variable `%s` has only %" PRIu64 "%s.",
        parameter, (uint64_t)record->bytes, variable->name,
        variable->bytes - variable->bytes_before, variable->bytes_before ? " from there on" : "");
}

static void add(void *own, hd_merge *merge, hd_merged_process *merged)
{
    judging *state = own;
    hd_records table = hd_segment_image_table(merged->image, HD_KIND_MPI_BUFFER, HD_OWNER_PROCESS,
                                              sizeof(hd_buffer_record));
    for (uint32_t i = 0; i < table.count; i++) {
        const hd_buffer_record *record = (const hd_buffer_record *)table.records + i;
        const hd_data_object *variable =
            record->bytes ? find_misfit(variables_of(state, merge, record), record) : NULL;
        if (!variable)
            continue;
        const char *rule = is_too_small(variable, record) ? "buffer-size" : "buffer-type";
        hd_id path = hd_merge_fault_path(merge, record->path);
        g_autofree char *key = g_strdup_printf("%s %u", rule, path);
        hd_finding *finding = g_hash_table_lookup(state->by_key, key);
        if (!finding) {
            g_autofree char *message = explain(variable, merged->image, record);
            finding = hd_merge_finding_at(merge, path, HD_FINDING_MPI_MISMATCH, NULL, message);
            finding->check_rule = g_strdup(rule);
            finding->cure = g_strdup("Give the call a count and a datatype that fit the variable.");
            finding->count = 1;
            g_ptr_array_add(state->findings, finding);
            g_hash_table_insert(state->by_key, g_steal_pointer(&key), finding);
        }
        hd_rank_set_add(finding->ranks, merged->process->rank);
    }
}

static void end(void *own, hd_merge *merge)
{
    g_autofree judging *state = own;
    g_ptr_array_extend_and_steal(merge->job->findings, state->findings);
    g_hash_table_unref(state->by_key);
    g_hash_table_unref(state->variables);
}

const hd_part hd_part_variables = {
    .begin = begin, .add = add, .end = end, .awaits = (const uint32_t[]){HD_KIND_MPI_BUFFER, 0}};
