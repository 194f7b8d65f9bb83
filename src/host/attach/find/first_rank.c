#include "host/attach/find/first_rank.h"

#include "core/format/options.h"
#include "host/attach/remote/questions.h"
#include "host/util/json_text.h"

json_t *hd_answer_first(const json_t *pid)
{
    g_auto(GStrv) words = hd_process_words((pid_t)json_integer_value(pid), HD_ARGUMENTS);
    g_auto(GStrv) environment = hd_process_words((pid_t)json_integer_value(pid), HD_ENVIRONMENT);
    return json_pack(
        "[oooo]", hd_json_texts(words),
        hd_json_text(g_environ_getenv(environment, HD_VARIABLE_PARTS)),
        hd_json_text(g_environ_getenv(environment, HD_VARIABLE_RUN_ID)),
        hd_json_text(g_environ_getenv(environment, hd_option_variable(HD_OPTION_HANG_AFTER))));
}

static json_t *ask(const hd_ranks *ranks, const hd_rank_process *process)
{
    json_auto_t *pid = json_integer(process->pid);
    if (!process->host)
        return hd_answer_first(pid);
    g_autoptr(GPtrArray) questions = hd_questions_new();
    hd_question *question =
        hd_ask_host(questions, &ranks->shell, process->host, json_pack("{sO}", "first", pid));
    hd_questions_ask(questions, ranks->timeout_ns);
    return json_incref(question->answer);
}

hd_first_rank hd_first_rank_read(const hd_ranks *ranks)
{
    const hd_rank_process *chosen = NULL;
    for (guint i = 0; i < ranks->processes->len; i++) {
        const hd_rank_process *process = HD_RANK_PROCESS(ranks->processes, i);
        if (!process->problem && (!chosen || (chosen->host && !process->host)))
            chosen = process;
    }
    json_auto_t *answer = chosen ? ask(ranks, chosen) : NULL;
    const json_t *words = json_array_get(answer, 0);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    for (size_t i = 0; json_is_string(json_array_get(words, i)); i++)
        g_strv_builder_add(command, json_string_value(json_array_get(words, i)));
    if (json_array_size(words) == 0)
        g_strv_builder_add(command, "job");
    return (hd_first_rank){g_strv_builder_end(command),
                           g_strdup(json_string_value(json_array_get(answer, 1))),
                           g_strdup(json_string_value(json_array_get(answer, 2))),
                           g_strdup(json_string_value(json_array_get(answer, 3)))};
}

void hd_first_rank_clear(hd_first_rank *first)
{
    g_strfreev(first->command);
    g_free(first->folder);
    g_free(first->run_id);
    g_free(first->hang_after);
}
