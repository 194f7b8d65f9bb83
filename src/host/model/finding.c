#include "host/model/finding.h"

static void clear_frame(gpointer element)
{
    hd_named_frame *frame = element;
    g_free(frame->function);
    g_free(frame->file);
}

hd_named_stack *hd_named_stack_new(void)
{
    GArray *stack = g_array_new(FALSE, FALSE, sizeof(hd_named_frame));
    g_array_set_clear_func(stack, clear_frame);
    return stack;
}

void hd_named_stack_append(hd_named_stack *stack, const char *function, const char *file,
                           uint32_t line)
{
    hd_named_frame frame = {g_strdup(function), g_strdup(file), line};
    g_array_append_val(stack, frame);
}

bool hd_named_stacks_are_equal(const hd_named_stack *one, const hd_named_stack *other)
{
    bool equal = one->len == other->len;
    for (guint i = 0; equal && i < one->len; i++) {
        const hd_named_frame *a = &g_array_index(one, hd_named_frame, i);
        const hd_named_frame *b = &g_array_index(other, hd_named_frame, i);
        equal = a->line == b->line && g_strcmp0(a->function, b->function) == 0 &&
                g_strcmp0(a->file, b->file) == 0;
    }
    return equal;
}

hd_finding *hd_finding_new(const char *kind, const char *ranks, const char *message,
                           hd_named_stack *stack)
{
    hd_finding *finding = g_new(hd_finding, 1);
    *finding = (hd_finding){.kind = g_strdup(kind),
                            .ranks = g_strdup(ranks),
                            .message = g_strdup(message),
                            .stack = stack ? stack : hd_named_stack_new(),
                            .related = hd_findings_new()};
    return finding;
}

void hd_finding_free(hd_finding *finding)
{
    g_free(finding->kind);
    g_free(finding->ranks);
    g_free(finding->message);
    g_free(finding->rule);
    g_array_unref(finding->stack);
    g_ptr_array_unref(finding->related);
    g_free(finding);
}

GPtrArray *hd_findings_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)hd_finding_free);
}

guint hd_findings_count_of_checks(const GPtrArray *findings)
{
    guint count = 0;
    for (guint i = 0; i < findings->len; i++)
        count += ((const hd_finding *)g_ptr_array_index(findings, i))->rule != NULL;
    return count;
}
