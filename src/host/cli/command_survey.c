#include "host/cli/command.h"
#include "host/survey/survey_output.h"

#include <errno.h>
#include <unistd.h>

static int run_survey(const hd_arguments *arguments)
{
    if (arguments->operand_count == 0)
        return hd_wrong_call(arguments,
                             "give a folder that holds recordings, as in `heddle survey .`.");
    g_autoptr(GError) error = NULL;
    for (char **path = arguments->operands; *path && !error; path++) {
        if (access(*path, F_OK) != 0)
            hd_fail(&error, "cannot survey %s: %s.\nGive a folder that holds recordings.", *path,
                    g_strerror(errno));
    }
    if (error)
        return hd_failed(error);
    g_autoptr(hd_survey) survey = hd_survey_of(arguments->operands);
    if (survey->all.jobs + survey->skipped == 0) {
        hd_fail(&error,
                "no recording was found.\nA survey reads the files whose names end in .heddle.");
        return hd_failed(error);
    }
    if (hd_argument(arguments, "json")) {
        g_autoptr(json_t) root = hd_json_survey(survey);
        hd_json_print(root, stdout);
    } else {
        hd_text text = hd_text_for(stdout);
        hd_print_survey(survey, &text);
    }
    return HD_STATUS_OK;
}

static const hd_command_option options[] = {
    {"json", 0, NULL, "print JSON, with every cause and program"}, {0}};

const hd_command hd_command_survey = {
    .name = "survey",
    .usage = "FOLDER... [--json]",
    .summary = "Rank many recordings by the processor hours that their advice could save.",
    .example = "heddle survey /scratch/recordings",
    .options = options,
    .run = run_survey,
};
