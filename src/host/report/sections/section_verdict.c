/* The headline: how much shorter the job could be, or else where its time went. It never praises,
 * since a job without a finding may be slow for a cause that no rule knows. */
#include "core/base/attributes.h"
#include "host/account/costliest.h"
#include "host/report/report.h"
#include "host/report/text/names.h"

#define LEAST_NAMED_SHARE 0.15
#define NEARLY_ALWAYS 0.8
#define LONGEST_NAME 48

static char *saving_headline(const hd_job *job, const GPtrArray *findings)
{
    double saving = ((const hd_finding *)findings->pdata[0])->saving_seconds;
    double wall = (double)job->wall_ns / HD_SECOND;
    if (saving <= 0 && ((const hd_finding *)findings->pdata[0])->kind == HD_FINDING_MEMORY)
        return g_strdup("A longer run of this job could run out of memory.");
    if (saving <= 0)
        return g_strdup(
            "This job may be losing time, but heddle cannot tell how much a cure would save.");
    /* A cure changes what the others can still save, so no sum would be honest. */
    bool has_more = findings->len > 1;
    GString *line = g_string_new(NULL);
    g_string_printf(line, "This job could be %.*f s shorter%s", saving < 10 ? 2 : 0, saving,
                    has_more ? " by the first cure alone" : "");
    if (saving < wall)
        g_string_append_printf(line, ": %s in place of %s", hd_seconds(wall - saving).text,
                               hd_seconds(wall).text);
    return g_string_free(g_string_append(line, has_more ? ". The savings may overlap." : "."),
                         FALSE);
}

static void append_use(GString *line, const hd_report *report, const hd_time_account *account,
                       hd_time_use use, hd_id site)
{
    static const char *const words[HD_TIME_USES] = {"computing",
                                                    "the kernel",
                                                    "I/O",
                                                    "MPI",
                                                    "waiting for other threads",
                                                    "the threading runtime",
                                                    "waiting for a processor",
                                                    "sleeping"};
    g_string_append_printf(line, "to %s (%.0f%%)", words[use],
                           100.0 * (double)account->ns[use] /
                               (double)hd_time_account_total(account));
    if (!site)
        return;
    const hd_paths *paths = report->job->paths;
    const hd_site *where = hd_paths_site(paths, site);
    g_autofree char *name = hd_bare_name(hd_site_name(paths, site), LONGEST_NAME);
    g_autofree char *place = hd_place(hd_paths_file(paths, where->file), where->line);
    g_string_append_printf(line, ", most of all in %s%s%s", name, *place ? " at " : "", place);
}

static hd_time_use heaviest_of(const double *weights)
{
    hd_time_use heaviest = 0;
    for (hd_time_use use = 0; use < HD_TIME_USES; use++)
        heaviest = weights[use] > weights[heaviest] ? use : heaviest;
    return heaviest;
}

/* The costs of an exact metric hold no time. */
static hd_id site_of(const hd_report *report, hd_time_use use)
{
    return report->metric->kind == HD_METRIC_SAMPLED
               ? hd_costliest_site(report->job, report->costs, use)
               : 0;
}

static bool is_wait(hd_time_use use)
{
    return use == HD_TIME_WAITING || use == HD_TIME_ASLEEP;
}

/* Where each rank nearly always has a thread at work, the waits beside it do not hold the job up.
 */
static hd_time_use leading_use(const hd_report *report, const double *weights)
{
    double active[HD_TIME_USES], active_ns = 0;
    for (hd_time_use use = 0; use < HD_TIME_USES; use++)
        active_ns += active[use] = is_wait(use) ? 0 : weights[use];
    return heaviest_of(active_ns > NEARLY_ALWAYS * (double)report->one_thread_each_ns ? active
                                                                                      : weights);
}

/* A pool of sleeping threads must not hide the work, so waits are weighted as in the tables. */
static void append_main_uses(GString *line, const hd_report *report, const hd_time_account *account)
{
    double weights[HD_TIME_USES], whole = 0;
    for (hd_time_use use = 0; use < HD_TIME_USES; use++) {
        weights[use] = (double)account->ns[use] * (is_wait(use) ? report->waiting_weight : 1);
        whole += weights[use];
    }
    if (whole <= 0)
        return;
    hd_time_use first = leading_use(report, weights);
    hd_id site = site_of(report, first);
    g_string_append(line, " The time went ");
    append_use(line, report, account, first, site);
    weights[first] = 0;
    hd_time_use second = heaviest_of(weights);
    if (weights[second] < LEAST_NAMED_SHARE * whole)
        return;
    hd_id work = second == HD_TIME_COMPUTING || !site ? site_of(report, second) : 0;
    g_string_append(line, ", and ");
    append_use(line, report, account, second, work == site ? 0 : work);
}

typedef struct {
    char *headline; /* NULL where a fault leads */
    double saving_seconds;
    hd_verdict verdict;
} summing_up;

static bool sum_up(const hd_report *report, summing_up *result, GError **error)
{
    const GPtrArray *findings = hd_report_findings(report, error);
    if (!findings || !hd_report_verdict(report, &result->verdict, error))
        return false;
    if (findings->len && hd_finding_is_advice(findings->pdata[0])) {
        result->saving_seconds = ((const hd_finding *)findings->pdata[0])->saving_seconds;
        result->headline = saving_headline(report->job, findings);
    }
    if (findings->len)
        return true;
    hd_time_account account;
    if (!hd_report_account(report, &account, error))
        return false;
    static const char *const leads[] = {
        [HD_VERDICT_NONE] = "No advice, as the job did not run to its end.",
        [HD_VERDICT_TOO_FEW_SAMPLES] = "Too few samples for advice: run longer, or raise --rate.",
        [HD_VERDICT_JUDGED] = "No cure to suggest."};
    GString *line = g_string_new(leads[result->verdict.basis]);
    gsize lead_length = line->len;
    if (result->verdict.basis != HD_VERDICT_TOO_FEW_SAMPLES)
        append_main_uses(line, report, &account);
    result->headline =
        g_string_free(g_string_append(line, line->len > lead_length ? "." : ""), FALSE);
    return true;
}

static const char *words_for(hd_finding_kind kind)
{
    static const char *const words[HD_FINDING_KIND_COUNT] = {
        [HD_FINDING_SERIAL] = "serial code",
        [HD_FINDING_COMMUNICATION] = "slow communication",
        [HD_FINDING_PLACEMENT] = "poor placement",
        [HD_FINDING_OVERHEAD] = "small tasks",
        [HD_FINDING_SLEEP] = "long sleeps",
        [HD_FINDING_SLOWDOWN] = "slowing down",
        [HD_FINDING_MEMORY] = "growing memory",
        [HD_FINDING_IO] = "slow I/O"};
    return words[kind] ? words[kind] : hd_finding_kind_name(kind);
}

static bool is_ruled_out(const hd_verdict *verdict, hd_finding_kind kind)
{
    return verdict->ruled_out & HD_KIND_BIT(kind) && hd_gravity_of(kind) == HD_GRAVITY_ADVICE;
}

static bool print_verdict(const hd_report *report, const hd_text *text, GError **error)
{
    summing_up result = {0};
    if (!sum_up(report, &result, error))
        return false;
    g_autofree char *headline = result.headline;
    if (headline)
        hd_text_line(text, HD_STYLE_STRONG, "%s", headline);
    g_autoptr(GString) list = g_string_new(NULL);
    for (hd_finding_kind kind = HD_FINDING_RELATED + 1; kind < HD_FINDING_KIND_COUNT; kind++) {
        if (is_ruled_out(&result.verdict, kind))
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", words_for(kind));
    }
    if (list->len && !report->job->findings->len)
        hd_text_line(text, HD_STYLE_PLAIN, "  Ruled out: %s.", list->str);
    return true;
}

static bool add_verdict(const hd_report *report, json_t *root, GError **error)
{
    summing_up result = {0};
    if (!sum_up(report, &result, error))
        return false;
    g_autofree char *headline = result.headline;
    json_t *ruled_out = json_array();
    for (hd_finding_kind kind = HD_FINDING_RELATED + 1; kind < HD_FINDING_KIND_COUNT; kind++) {
        if (is_ruled_out(&result.verdict, kind))
            json_array_append_new(ruled_out, json_string(hd_finding_kind_name(kind)));
    }
    json_object_set_new(
        root, "verdict",
        json_pack("{so so so sb}", "headline", hd_json_text(headline), "saving_seconds",
                  result.saving_seconds > 0 ? json_real(result.saving_seconds) : json_null(),
                  "ruled_out", ruled_out, "too_few_samples",
                  result.verdict.basis == HD_VERDICT_TOO_FEW_SAMPLES));
    return true;
}

const hd_section hd_section_verdict = {
    .text = print_verdict, .json = add_verdict, .opens_group = true};
