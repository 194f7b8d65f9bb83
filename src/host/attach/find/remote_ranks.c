#include "host/attach/find/remote_ranks.h"

#include "host/attach/find/local_ranks.h"
#include "host/attach/remote/questions.h"

#include <string.h>

void hd_confirm_remote_ranks(hd_ranks *ranks)
{
    g_autoptr(GArray) hosts = hd_ranks_by_host(ranks);
    g_autoptr(GPtrArray) questions = hd_questions_new();
    for (guint i = 0; i < hosts->len; i++) {
        const hd_host_ranks *host = &g_array_index(hosts, hd_host_ranks, i);
        hd_ask_host(questions, &ranks->shell, host->host,
                    json_pack("{so}", "confirm", hd_json_ranks(host->processes)));
    }
    hd_questions_ask(questions, ranks->timeout_ns);
    for (guint i = 0; i < hosts->len; i++) {
        const hd_host_ranks *host = &g_array_index(hosts, hd_host_ranks, i);
        const hd_question *question = g_ptr_array_index(questions, i);
        g_autoptr(GPtrArray) confirmed = hd_ranks_from_json(question->answer);
        for (guint k = 0; k < host->processes->len; k++) {
            hd_rank_process *process = g_ptr_array_index(host->processes, k);
            if (!question->answer)
                process->problem = hd_host_problem(host->host, question);
            else if (k < confirmed->len)
                process->pid = HD_RANK_PROCESS(confirmed, k)->pid;
        }
    }
}

json_t *hd_answer_confirm(const json_t *rows)
{
    g_autoptr(hd_pid_tree) tree = hd_pid_tree_read();
    g_autoptr(GPtrArray) processes = hd_ranks_from_json(rows);
    for (guint i = 0; i < processes->len; i++)
        HD_RANK_PROCESS(processes, i)->pid =
            hd_program_of_rank(tree, HD_RANK_PROCESS(processes, i)->pid);
    return hd_json_ranks(processes);
}

/* A remote shell takes one host, just before the command. srun takes a list, or the whole job. */
static GStrv hosts_in(pid_t pid, char **words, guint proxy)
{
    g_autofree char *program = hd_process_program(pid);
    if (strcmp(program, "srun") != 0)
        return g_strdupv((char *[]){words[proxy - 1], NULL});
    g_auto(GStrv) environment = hd_process_words(pid, HD_ENVIRONMENT);
    const char *list = hd_word_after(words, "--nodelist");
    if (!list)
        list = g_environ_getenv(environment, "SLURM_JOB_NODELIST");
    return hd_slurm_hosts(list);
}

static void ask_about_proxy(const hd_ranks *ranks, pid_t shell, GPtrArray *questions,
                            GPtrArray *hosts)
{
    g_auto(GStrv) words = hd_process_words(shell, HD_ARGUMENTS);
    guint proxy = hd_hydra_proxy_position(words);
    g_auto(GStrv) names = proxy ? hosts_in(shell, words, proxy) : NULL;
    for (char **name = names; name && *name; name++) {
        g_ptr_array_add(hosts, g_strdup(*name));
        hd_ask_host(questions, &ranks->shell, *name,
                    json_pack("{s[s?s?]}", "proxy", hd_word_after(words, "--control-port"),
                              hd_word_after(words, "--proxy-id")));
    }
}

void hd_find_ranks_of_proxies(hd_ranks *ranks, hd_pid_tree *tree)
{
    g_autoptr(GPtrArray) questions = hd_questions_new();
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) children = hd_pid_tree_children(tree, ranks->starter);
    for (guint i = 0; i < children->len; i++)
        ask_about_proxy(ranks, g_array_index(children, pid_t, i), questions, hosts);
    hd_questions_ask(questions, ranks->timeout_ns);

    for (guint i = 0; i < hosts->len; i++) {
        const char *host = g_ptr_array_index(hosts, i);
        const hd_question *question = g_ptr_array_index(questions, i);
        if (!question->answer)
            g_ptr_array_add(ranks->problems, hd_host_problem(host, question));
        g_autoptr(GPtrArray) found = hd_ranks_from_json(json_object_get(question->answer, "ranks"));
        for (guint k = 0; k < found->len; k++)
            hd_rank_processes_add(ranks->processes, HD_RANK_PROCESS(found, k)->rank,
                                  HD_RANK_PROCESS(found, k)->pid, host);
        int32_t size = (int32_t)json_integer_value(json_object_get(question->answer, "size"));
        ranks->size = MAX(ranks->size, size);
    }
}

static bool is_proxy(pid_t pid, const json_t *proxy)
{
    if (!hd_process_is_launcher(pid))
        return false;
    g_auto(GStrv) words = hd_process_words(pid, HD_ARGUMENTS);
    const char *port = hd_word_after(words, "--control-port");
    return port && g_strcmp0(port, json_string_value(json_array_get(proxy, 0))) == 0 &&
           g_strcmp0(hd_word_after(words, "--proxy-id"),
                     json_string_value(json_array_get(proxy, 1))) == 0;
}

json_t *hd_answer_proxy(const json_t *proxy)
{
    g_autoptr(hd_pid_tree) tree = hd_pid_tree_read();
    g_autoptr(GArray) all = hd_pid_tree_all(tree);
    g_autoptr(GPtrArray) processes = hd_rank_processes_new();
    int32_t size = 0;
    for (guint i = 0; i < all->len; i++) {
        pid_t pid = g_array_index(all, pid_t, i);
        int32_t said = is_proxy(pid, proxy) ? hd_find_local_ranks(tree, pid, processes) : 0;
        size = MAX(size, said);
    }
    return json_pack("{siso}", "size", size, "ranks", hd_json_ranks(processes));
}
