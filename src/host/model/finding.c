#include "host/model/finding.h"

static void clear_setting(gpointer element)
{
    g_free(((hd_setting *)element)->name);
    g_free(((hd_setting *)element)->value);
}

hd_finding *hd_finding_new(hd_finding_kind kind, const hd_rank_set *ranks, const char *message,
                           hd_named_stack *stack)
{
    hd_finding *finding = g_new(hd_finding, 1);
    *finding = (hd_finding){.kind = kind,
                            .ranks = hd_rank_set_new(),
                            .message = g_strdup(message ? message : ""),
                            .stack = stack ? stack : hd_named_stack_new(),
                            .settings = g_array_new(FALSE, FALSE, sizeof(hd_setting)),
                            .related = hd_findings_new()};
    g_array_set_clear_func(finding->settings, clear_setting);
    if (ranks)
        hd_rank_set_add_all(finding->ranks, ranks);
    return finding;
}

hd_finding *hd_finding_of_rank(hd_finding_kind kind, int32_t rank, const char *message,
                               hd_named_stack *stack)
{
    hd_finding *finding = hd_finding_new(kind, NULL, message, stack);
    hd_rank_set_add(finding->ranks, rank);
    return finding;
}

static void free_fields(hd_finding *finding)
{
    g_array_unref(finding->ranks);
    g_free(finding->message);
    g_array_unref(finding->stack);
    g_clear_pointer(&finding->waits_for, g_array_unref);
    g_free(finding->cure);
    g_array_unref(finding->settings);
    g_free(finding->check_rule);
    g_ptr_array_unref(finding->related);
}

void hd_finding_free(hd_finding *finding)
{
    if (finding->culprit)
        free_fields(finding->culprit);
    g_free(finding->culprit);
    free_fields(finding);
    g_free(finding);
}

void hd_finding_say(hd_finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_free(finding->message);
    finding->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

void hd_finding_move(hd_finding *finding, hd_named_stack *stack, const char *words_for_old)
{
    g_ptr_array_insert(
        finding->related, 0,
        hd_finding_new(HD_FINDING_RELATED, finding->ranks, words_for_old, finding->stack));
    finding->stack = stack;
}

void hd_finding_add_setting(hd_finding *finding, const char *name, const char *value)
{
    hd_setting setting = {g_strdup(name), g_strdup(value)};
    g_array_append_val(finding->settings, setting);
}

const char *hd_finding_cure(const hd_finding *finding)
{
    return finding->cure ? finding->cure : hd_usual_cure(finding->kind, finding->cause);
}

bool hd_finding_is_advice(const hd_finding *finding)
{
    return hd_gravity_of(finding->kind) == HD_GRAVITY_ADVICE;
}

static int by_gravity(gconstpointer a, gconstpointer b)
{
    const hd_finding *first = *(hd_finding *const *)a, *second = *(hd_finding *const *)b;
    if (hd_gravity_of(first->kind) != hd_gravity_of(second->kind))
        return hd_gravity_of(first->kind) < hd_gravity_of(second->kind) ? -1 : 1;
    return (first->saving_seconds < second->saving_seconds) -
           (first->saving_seconds > second->saving_seconds);
}

void hd_findings_sort(GPtrArray *findings)
{
    g_ptr_array_sort(findings, by_gravity);
}

GPtrArray *hd_findings_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)hd_finding_free);
}

guint hd_findings_count_of_checks(const GPtrArray *findings)
{
    guint count = 0;
    for (guint i = 0; i < findings->len; i++)
        count += ((const hd_finding *)g_ptr_array_index(findings, i))->check_rule != NULL;
    return count;
}
