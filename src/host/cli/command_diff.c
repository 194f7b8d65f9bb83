#include "host/cli/filter_options.h"
#include "host/report/diff.h"
#include "host/util/values.h"

static int check_slowdown(const hd_job *old, const hd_job *new, double allowed)
{
    double excess_ns = (double)new->wall_ns - (double)old->wall_ns;
    if (excess_ns <= allowed * (double)old->wall_ns)
        return HD_STATUS_OK;
    fflush(stdout);
    hd_say("the new run took %s longer, and --fail-above allows %g%%.",
           hd_percent(excess_ns, (double)old->wall_ns).text, 100 * allowed);
    return HD_STATUS_FAILED;
}

static int show(const hd_arguments *arguments, const hd_report *old, const hd_report *new,
                hd_scaling scaling)
{
    bool compares_sizes = scaling == HD_SCALING_STRONG || scaling == HD_SCALING_WEAK;
    if (compares_sizes && (old->job->steps->len || new->job->steps->len))
        return hd_wrong_call(arguments,
                             "--scaling compares two launches, and %s has several.\nChoose them "
                             "with --step and --new-step.",
                             (old->job->steps->len ? old : new)->recording->path);
    if (compares_sizes && old->job->ranks == new->job->ranks)
        return hd_wrong_call(
            arguments, "both runs have %s, so there is no scaling to show.\nLeave out --scaling.",
            hd_count_of((uint64_t)old->job->ranks, "rank").text);
    if (hd_argument(arguments, "json")) {
        g_autoptr(json_t) root = hd_json_diff(old, new, scaling);
        hd_json_print(root, stdout);
    } else {
        hd_text text = hd_text_for(stdout);
        hd_print_diff(old, new, scaling, &text);
    }
    return HD_STATUS_OK;
}

static int run_diff(const hd_arguments *arguments)
{
    bool has_periods = hd_argument(arguments, "new-from") || hd_argument(arguments, "new-to");
    if (arguments->operand_count != 2 && (arguments->operand_count != 1 || !has_periods))
        return hd_wrong_call(arguments, "`heddle diff` takes two recordings, the older first.\n"
                                        "For two periods of one, add --to and --new-from.");
    const char *limit = hd_argument(arguments, "fail-above"),
               *kind = hd_argument(arguments, "scaling");
    g_autoptr(GError) error = NULL;
    double allowed = 0;
    int scaling = has_periods ? HD_SCALING_PERIODS : HD_SCALING_NONE;
    if ((limit && !hd_parse_percent("--fail-above", limit, &allowed, &error)) ||
        (kind && !hd_parse_choice("--scaling", kind, "strong|weak", &scaling, &error)))
        return hd_wrong_call(arguments, "%s", error->message);
    if (kind && hd_argument(arguments, "ranks"))
        return hd_wrong_call(arguments, "--scaling compares whole jobs.\nLeave out --ranks.");
    if (has_periods && (kind || limit))
        return hd_wrong_call(arguments,
                             "--%s compares whole runs.\nLeave out --new-from and --new-to.",
                             kind ? "scaling" : "fail-above");

    g_auto(hd_opened_report) old = {0};
    g_auto(hd_opened_report) new = {0};
    hd_scope_options new_scope = {hd_argument(arguments, "new-step") ? "--new-step" : "--step",
                                  has_periods ? "--new-from" : "--from",
                                  has_periods ? "--new-to" : "--to", true};
    hd_scope_options old_scope = HD_USUAL_SCOPE;
    old_scope.allows_nothing = true;
    int status = hd_open_report(arguments, arguments->operands[0], old_scope, &old);
    if (status == HD_STATUS_OK)
        status = hd_open_report(arguments, arguments->operands[arguments->operand_count - 1],
                                new_scope, &new);
    if (status == HD_STATUS_OK)
        status = show(arguments, old.report, new.report, (hd_scaling)scaling);
    if (status == HD_STATUS_OK && limit)
        status = check_slowdown(old.report->job, new.report->job, allowed);
    return status;
}

static const hd_command_option options[] = {
    {"json", 0, NULL, "print JSON, with every path"},
    {"fail-above", 0, "PERCENT", "exit with 1 if the new run took more than this much longer"},
    {"scaling", 0, "KIND",
     "for runs with different numbers of ranks; strong: the same problem; weak: the same work for "
     "each rank"},
    HD_FILTER_OPTIONS,
    {"new-step", 0, "N", "the step of NEW, if it is not that of --step; NEW may be OLD itself"},
    {"new-from", 0, "TIME",
     "compare the period of --from and --to with one that starts here; NEW may be left out"},
    {"new-to", 0, "TIME", "the end of that second period"},
    {0},
};

const hd_command hd_command_diff = {
    .name = "diff",
    .usage = "OLD NEW [--json] [--fail-above PERCENT] [filters]",
    .summary = "Show which call paths got slower or faster between two runs, or two periods.",
    .example = "heddle diff yesterday.heddle today.heddle --fail-above 5",
    .options = options,
    .notes = hd_metrics_help,
    .run = run_diff,
};
