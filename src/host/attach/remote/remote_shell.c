#include "host/attach/remote/remote_shell.h"

#include "host/util/subprocess.h"
#include "host/util/values.h"
#include "host/util/word_lists.h"

#include <string.h>
#include <unistd.h>

const char *hd_word_after(char **words, const char *option)
{
    for (; *words; words++) {
        if (strcmp(*words, option) == 0)
            return words[1];
    }
    return NULL;
}

guint hd_hydra_proxy_position(char **words)
{
    for (guint i = 0; words[i] && words[i + 1]; i++) {
        if (strstr(words[i], "hydra_pmi_proxy") && strcmp(words[i + 1], "--control-port") == 0)
            return i >= 2 ? i : 0;
    }
    return 0;
}

static bool runs(pid_t pid, const char *name)
{
    g_autofree char *program = hd_process_program(pid);
    return strcmp(program, name) == 0;
}

/* Hydra's remote shells live as long as the job, and their words show just how it calls them. */
static GStrv observed_shell(hd_pid_tree *tree, pid_t starter)
{
    g_autoptr(GArray) children = hd_pid_tree_children(tree, starter);
    for (guint i = 0; i < children->len; i++) {
        pid_t child = g_array_index(children, pid_t, i);
        g_auto(GStrv) words = hd_process_words(child, HD_ARGUMENTS);
        guint proxy = hd_hydra_proxy_position(words);
        if (proxy == 0 || runs(child, "srun"))
            continue;
        g_autoptr(GStrvBuilder) shell = g_strv_builder_new();
        for (guint k = 0; k < proxy - 1; k++)
            g_strv_builder_add(shell, words[k]);
        return g_strv_builder_end(shell);
    }
    return NULL;
}

static GStrv configured_shell(pid_t starter, char **environment)
{
    static const char *const options[] = {"-launcher-exec", "-bootstrap-exec", "plm_rsh_agent",
                                          "plm_ssh_agent", "orte_rsh_agent"};
    static const char *const variables[] = {"HYDRA_LAUNCHER_EXEC", "OMPI_MCA_plm_rsh_agent",
                                            "PRTE_MCA_plm_ssh_agent", "OMPI_MCA_orte_rsh_agent"};
    g_auto(GStrv) words = hd_process_words(starter, HD_ARGUMENTS);
    const char *setting = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(options) && !setting; i++)
        setting = hd_word_after(words, options[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(variables) && !setting; i++)
        setting = g_environ_getenv(environment, variables[i]);
    /* Open MPI takes a list of alternatives, such as "ssh : rsh". */
    g_autofree char *first = setting ? g_strndup(setting, strcspn(setting, ":")) : NULL;
    GStrv shell = NULL;
    return first && g_shell_parse_argv(first, NULL, &shell, NULL) ? shell : NULL;
}

static void resolve_relative_paths(char **shell, pid_t starter)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", starter);
    g_autofree char *folder = g_file_read_link(link, NULL);
    for (char **word = shell; folder && *word; word++) {
        g_autofree char *path = g_canonicalize_filename(*word, folder);
        if (strchr(*word, '/') && g_file_test(path, G_FILE_TEST_EXISTS)) {
            g_free(*word);
            *word = g_steal_pointer(&path);
        }
    }
}

/* An srun that made its own allocation has the job's id only in a variable meant for debuggers. */
static char *slurm_job(pid_t starter, char **environment, hd_variables *variables)
{
    g_autoptr(hd_target) target = runs(starter, "srun") ? hd_target_open(starter, NULL) : NULL;
    uint64_t text;
    if (target && hd_variable_read(variables, target, "totalview_jobid", &text, sizeof text) &&
        text)
        return hd_target_read_string(target, text);
    return g_strdup(g_environ_getenv(environment, "SLURM_JOB_ID"));
}

static GStrv srun_in(const char *job)
{
    g_autofree char *job_option = g_strconcat("--jobid=", job, NULL);
    const char *words[] = {"srun",    job_option,   "--overlap",    "--nodes=1", "--ntasks=1",
                           "--quiet", "--mpi=none", "--unbuffered", NULL};
    return g_strdupv((char **)words);
}

hd_remote_shell hd_remote_shell_of_job(const char *job)
{
    return (hd_remote_shell){srun_in(job), true};
}

bool hd_remote_shell_choose(hd_remote_shell *shell, pid_t starter, const char *wanted,
                            hd_pid_tree *tree, hd_variables *variables, GError **error)
{
    if (wanted)
        return g_shell_parse_argv(wanted, NULL, &shell->words, NULL) ||
               hd_fail(error, "'%s' is not a command.\nGive a remote shell such as 'ssh -p 2222'.",
                       wanted);

    g_auto(GStrv) environment = hd_process_words(starter, HD_ENVIRONMENT);
    /* root must not run a command that another user chose. */
    if (starter && hd_process_number(starter, "Uid") == geteuid()) {
        shell->words = observed_shell(tree, starter);
        if (!shell->words)
            shell->words = configured_shell(starter, environment);
    }
    if (shell->words) {
        resolve_relative_paths(shell->words, starter);
        return true;
    }
    g_autofree char *job = slurm_job(starter, environment, variables);
    const char *ssh[] = {"ssh", "-x", "-o", "BatchMode=yes", NULL};
    shell->is_srun = job != NULL;
    shell->words = job ? srun_in(job) : g_strdupv((char **)ssh);
    return true;
}

GStrv hd_remote_command(const hd_remote_shell *shell, const char *host, const char *const *command)
{
    if (!host)
        return g_strdupv((char **)command);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    hd_add_word_list(words, (const char **)shell->words);
    if (shell->is_srun) {
        g_autofree char *node = g_strconcat("--nodelist=", host, NULL);
        g_strv_builder_add(words, node);
        hd_add_word_list(words, (const char **)command);
    } else {
        g_autofree char *line = hd_shell_words((char *const *)command);
        HD_ADD_WORDS(words, host, line, NULL);
    }
    return g_strv_builder_end(words);
}

GStrv hd_slurm_hosts(const char *list)
{
    const char *expand[] = {"scontrol", "show", "hostnames", list, NULL};
    g_autofree char *names = NULL;
    hd_subprocess_run((char **)expand, &names, NULL, NULL, NULL);
    return g_strsplit(names ? g_strchomp(names) : "", "\n", -1);
}
