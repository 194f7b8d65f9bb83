#include "host/report/diff/finding_changes.h"

#include "host/advice/advice.h"
#include "host/checks/checks.h"
#include "host/report/findings.h"

#define FRAME(stack, index) (&g_array_index(stack, hd_named_frame, index))

static const char *function_of(const hd_finding *finding)
{
    const hd_named_frame *place = hd_most_telling_frame(finding->stack);
    return place ? place->function : NULL;
}

static bool passes_through(const hd_finding *finding, const char *function)
{
    for (guint i = 0; i < finding->stack->len; i++) {
        if (g_strcmp0(FRAME(finding->stack, i)->function, function) == 0)
            return true;
    }
    return !function;
}

/* Pairs are made in this order, so that of two leaks in one function the right one stays. */
typedef enum {
    SAME_STACK,
    SAME_FUNCTION,
    SAME_TROUBLE,
    LIKENESSES
} likeness;

/* Ranks, lines and figures may differ. */
static bool are_alike(const hd_finding *old, const hd_finding *new, likeness wanted)
{
    if (old->kind != new->kind || old->cause != new->cause ||
        g_strcmp0(old->check_rule, new->check_rule) != 0)
        return false;
    if (wanted == SAME_STACK)
        return hd_named_stacks_are_equal(old->stack, new->stack);
    if (wanted == SAME_FUNCTION)
        return g_strcmp0(function_of(old), function_of(new)) == 0;
    /* These are of the whole job, and their place is wherever it happened to be. */
    if (old->kind == HD_FINDING_PLACEMENT || old->kind == HD_FINDING_BUILD ||
        old->kind == HD_FINDING_LAUNCH || old->kind == HD_FINDING_INTERRUPTED)
        return true;
    /* A few samples can move advice between a function and its caller. */
    return hd_finding_is_advice(old) &&
           (passes_through(old, function_of(new)) || passes_through(new, function_of(old)));
}

typedef struct {
    const GPtrArray *findings;
    bool *is_paired;
    hd_verdict verdict;
    unsigned checks;
    bool has_ended;
} run;

static void run_clear(run *self)
{
    g_free(self->is_paired);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run, run_clear)

static bool read_run(const hd_report *report, run *self, GError **error)
{
    self->findings = hd_report_findings(report, error);
    if (!self->findings || !hd_report_verdict(report, &self->verdict, error))
        return false;
    self->is_paired = g_new0(bool, self->findings->len);
    self->checks = hd_check_summary_read(report->recording).ran;
    self->has_ended = report->job->exit_status != HD_EXIT_UNKNOWN;
    return true;
}

static void pair_up(run *old, run *new)
{
    for (likeness wanted = 0; wanted < LIKENESSES; wanted++) {
        for (guint i = 0; i < old->findings->len; i++) {
            for (guint k = 0; !old->is_paired[i] && k < new->findings->len; k++) {
                if (!new->is_paired[k] &&
                    are_alike(old->findings->pdata[i], new->findings->pdata[k], wanted))
                    old->is_paired[i] = new->is_paired[k] = true;
            }
        }
    }
}

/* The checks that can report this kind. */
static unsigned checks_for(hd_finding_kind kind)
{
    switch (kind) {
    case HD_FINDING_HEAP_MISUSE:
        return HD_CHECK_MEM | HD_CHECK_MEMINIT;
    case HD_FINDING_LEAK:
        return HD_CHECK_MEM | HD_CHECK_CUDA;
    case HD_FINDING_HANDLE_MISUSE:
    case HD_FINDING_HANDLE_LEAK:
        return HD_CHECK_HANDLE;
    case HD_FINDING_MUTEX_MISUSE:
    case HD_FINDING_LOCK_ORDER:
        return HD_CHECK_MUTEX;
    case HD_FINDING_MPI_MISMATCH:
        return HD_CHECK_MPI;
    case HD_FINDING_CUDA_ERROR:
        return HD_CHECK_CUDA;
    default:
        return 0;
    }
}

/* Why the silence of `other` says nothing about a finding of `own`; NULL if it does. */
static const char *doubt_about(const hd_finding *finding, const run *own, const run *other)
{
    unsigned needed = checks_for(finding->kind);
    if (needed && (needed & own->checks & ~other->checks || !(needed & other->checks)))
        return "was not checked for it";
    if (!other->has_ended)
        return "was not seen to its end";
    if (other->verdict.basis == HD_VERDICT_NONE &&
        hd_gravity_of(finding->kind) > HD_GRAVITY_INTERRUPTION)
        return "did not run to its end";
    if (!hd_finding_is_advice(finding) || other->verdict.ruled_out & HD_KIND_BIT(finding->kind))
        return NULL;
    if (other->verdict.basis == HD_VERDICT_TOO_FEW_SAMPLES)
        return "had too few samples to tell";
    guint advice = 0;
    for (guint i = 0; i < other->findings->len; i++)
        advice += hd_finding_is_advice(other->findings->pdata[i]);
    return advice >= HD_MOST_ADVICE ? "shows only its largest causes" : NULL;
}

static int by_kind(gconstpointer left, gconstpointer right)
{
    return (int)((const hd_finding_change *)left)->kind -
           (int)((const hd_finding_change *)right)->kind;
}

GArray *hd_finding_changes(const hd_report *old, const hd_report *new, GError **error)
{
    g_auto(run) before = {0};
    g_auto(run) after = {0};
    if (!read_run(old, &before, error) || !read_run(new, &after, error))
        return NULL;
    pair_up(&before, &after);
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(hd_finding_change));
    for (guint i = 0; i < before.findings->len; i++) {
        const hd_finding *finding = before.findings->pdata[i];
        const char *doubt = doubt_about(finding, &before, &after);
        hd_finding_change change = {doubt ? HD_FINDING_ONLY_OLD : HD_FINDING_WENT, finding, doubt};
        if (!before.is_paired[i])
            g_array_append_val(changes, change);
    }
    for (guint i = 0; i < after.findings->len; i++) {
        hd_finding_change change = {HD_FINDING_STAYED, after.findings->pdata[i], NULL};
        if (!after.is_paired[i]) {
            change.doubt = doubt_about(change.finding, &after, &before);
            change.kind = change.doubt ? HD_FINDING_ONLY_NEW : HD_FINDING_CAME;
        }
        g_array_append_val(changes, change);
    }
    g_array_sort(changes, by_kind);
    return changes;
}
