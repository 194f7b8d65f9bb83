#include "host/fault/stack_groups.h"

#include <string.h>

#define FRAME(stack, i) (&g_array_index(stack, hd_named_frame, i))

struct hd_stack_groups {
    bool whole;
    GPtrArray *groups;
    GHashTable *by_key;
    GString *key; /* of the stack being added */
};

/* What is kept of a stack: its MPI function, if it has one, and the frames from `first` on. */
typedef struct {
    const char *mpi_function;
    guint first;
} stack_cut;

/* Such as mpi_recv, ompi_recv_f and pmpi_recv_f08ts_ for MPI_Recv. */
static bool is_fortran_binding(const char *name, const char *function)
{
    name += name[0] == 'o' || name[0] == 'p';
    if (g_ascii_strncasecmp(name, function, strlen(function)) != 0)
        return false;
    const char *suffix = name + strlen(function);
    return !suffix[strspn(suffix, "_")] || strcmp(suffix, "_f") == 0 ||
           g_str_has_prefix(suffix, "_f08");
}

static stack_cut find_cut(const hd_named_stack *stack)
{
    stack_cut cut = {NULL, 0};
    for (guint i = stack->len; i > 0 && !cut.mpi_function; i--) {
        if (FRAME(stack, i - 1)->kind == HD_FRAME_MPI)
            cut = (stack_cut){hd_mpi_standard_name(FRAME(stack, i - 1)->function), i};
    }
    for (guint i = cut.first; cut.mpi_function && i < stack->len; i++) {
        if (is_fortran_binding(FRAME(stack, i)->function, cut.mpi_function))
            cut.first = i + 1;
    }
    return cut;
}

static hd_named_stack *copy_kept(const hd_named_stack *stack, stack_cut cut)
{
    hd_named_stack *kept = hd_named_stack_new();
    if (cut.mpi_function)
        hd_named_stack_add(kept, HD_FRAME_MPI, cut.mpi_function, NULL, 0);
    for (guint i = cut.first; i < stack->len; i++) {
        const hd_named_frame *frame = FRAME(stack, i);
        hd_named_stack_add(kept, frame->kind, frame->function, frame->file, frame->line);
    }
    return kept;
}

hd_named_stack *hd_stack_cut_at_mpi(const hd_named_stack *stack)
{
    return copy_kept(stack, find_cut(stack));
}

const char *hd_stack_mpi_function(const hd_named_stack *stack)
{
    return find_cut(stack).mpi_function;
}

hd_stack_groups *hd_stack_groups_new(bool whole)
{
    hd_stack_groups *groups = g_new(hd_stack_groups, 1);
    *groups = (hd_stack_groups){
        whole, hd_findings_new(),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        g_string_new("")};
    return groups;
}

void hd_stack_groups_free(hd_stack_groups *groups)
{
    g_ptr_array_unref(groups->groups);
    g_hash_table_unref(groups->by_key);
    g_string_free(groups->key, TRUE);
    g_free(groups);
}

static void add_to_key(GString *key, const char *text)
{
    g_string_append_c(g_string_append(key, text ? text : ""), '\0');
}

static GBytes *key_of(GString *key, const hd_named_stack *stack, stack_cut cut, const char *note)
{
    g_string_truncate(key, 0);
    add_to_key(key, note);
    add_to_key(key, cut.mpi_function);
    for (guint i = cut.first; i < stack->len; i++) {
        const hd_named_frame *frame = FRAME(stack, i);
        add_to_key(key, frame->function);
        add_to_key(key, frame->file);
        g_string_append_len(key, (const char *)&frame->line, sizeof frame->line);
    }
    return g_bytes_new(key->str, key->len);
}

hd_finding *hd_stack_groups_add(hd_stack_groups *groups, int32_t rank, const hd_named_stack *stack,
                                const char *note)
{
    stack_cut cut = groups->whole ? (stack_cut){NULL, 0} : find_cut(stack);
    g_autoptr(GBytes) key = key_of(groups->key, stack, cut, note);
    hd_finding *group = g_hash_table_lookup(groups->by_key, key);
    if (!group) {
        group = hd_finding_new(HD_FINDING_RELATED, NULL, note, copy_kept(stack, cut));
        g_ptr_array_add(groups->groups, group);
        g_hash_table_insert(groups->by_key, g_steal_pointer(&key), group);
    }
    hd_rank_set_add(group->ranks, rank);
    group->count++;
    return group;
}

static int by_rank_count(const void *a, const void *b)
{
    uint64_t left = hd_rank_set_size((*(hd_finding *const *)a)->ranks);
    uint64_t right = hd_rank_set_size((*(hd_finding *const *)b)->ranks);
    return (left > right) - (left < right);
}

GPtrArray *hd_stack_groups_sorted(hd_stack_groups *groups)
{
    g_ptr_array_sort(groups->groups, by_rank_count);
    return groups->groups;
}
