/* What heddle runs on a job's other hosts, and on this one for code that it does not trust. */
#include "host/attach/find/announcement.h"
#include "host/attach/find/first_rank.h"
#include "host/attach/find/remote_ranks.h"
#include "host/attach/find/slurm_job.h"
#include "host/attach/period.h"
#include "host/attach/remote/answer_mark.h"
#include "host/attach/survey.h"
#include "host/cli/command.h"
#include "host/util/values.h"

#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *key;
    json_t *(*answer)(const json_t *request);
} services[] = {{"confirm", hd_answer_confirm}, {"proxy", hd_answer_proxy},
                {"survey", hd_answer_survey},   {"queues", hd_answer_queues},
                {"period", hd_answer_period},   {"job", hd_answer_job},
                {"first", hd_answer_first}};

static int announce_until_end_of_input(const hd_arguments *arguments)
{
    g_autofree pid_t *pids = g_new(pid_t, arguments->operand_count + 1);
    for (int i = 0; i < arguments->operand_count; i++) {
        g_autoptr(GError) error = NULL;
        int64_t pid;
        if (!hd_parse_integer("PID", arguments->operands[i], 1, INT32_MAX, &pid, &error))
            return hd_wrong_call(arguments, "%s", error->message);
        pids[i] = (pid_t)pid;
    }
    g_autoptr(hd_variables) variables = hd_variables_new();
    hd_announcement *announcement = hd_announce(variables, pids, arguments->operand_count);
    while (getchar() != EOF)
        continue;
    hd_announcement_free(announcement);
    return HD_STATUS_OK;
}

static int run(const hd_arguments *arguments)
{
    if (hd_argument(arguments, "announce"))
        return announce_until_end_of_input(arguments);
    json_auto_t *request =
        arguments->operand_count == 1 ? json_loads(arguments->operands[0], 0, NULL) : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(services); i++) {
        const json_t *details = json_object_get(request, services[i].key);
        json_auto_t *answer = details ? services[i].answer(details) : NULL;
        if (!answer)
            continue;
        fputs(HD_ANSWER_MARK, stdout);
        json_dumpf(answer, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
        putchar('\n');
        /* The end of the output is what the asker waits for. A message-queue library's memory is
         * never returned, so there is nothing to gain from an orderly exit. */
        _exit(fflush(stdout) == 0 ? HD_STATUS_OK : HD_STATUS_FAILED);
    }
    return hd_wrong_call(arguments, "this request is not one of heddle " HD_VERSION "'s.");
}

static const hd_command_option options[] = {
    {"announce", 0, NULL, "keep MPIR_being_debugged set in the given processes until stdin ends"},
    {0}};

const hd_command hd_command_remote = {
    .name = "remote",
    .is_hidden = true,
    .usage = "REQUEST | --announce PID...",
    .summary = "Answer another heddle's request about this host's processes.",
    .example = "heddle remote --announce 4242",
    .options = options,
    .run = run,
};
