/* How a running launcher reaches its other hosts, read from its arguments and environment. */
#pragma once

#include "host/attach/read/process.h"
#include "host/attach/read/variables.h"

typedef struct {
    GStrv words; /* to be freed; NULL until a shell is chosen */
    bool is_srun;
} hd_remote_shell;

/* Chooses the command line `wanted` if it is not NULL, and else the starter's own shell. */
bool hd_remote_shell_choose(hd_remote_shell *shell, pid_t starter, const char *wanted,
                            hd_pid_tree *tree, hd_variables *variables, GError **error);

/* For the nodes of a Slurm job. */
hd_remote_shell hd_remote_shell_of_job(const char *job);

/* The names in a list such as "node[1-3]". */
GStrv hd_slurm_hosts(const char *list);

/* The words that run `command` on `host`, with stdin and stdout connected. For a NULL host, a copy
 * of `command`. The command's words arrive as they are. Other hosts are expected to have heddle at
 * the path of hd_own_executable. */
GStrv hd_remote_command(const hd_remote_shell *shell, const char *host, const char *const *command);

/* The word after `option` in a command line, or NULL. */
const char *hd_word_after(char **words, const char *option);

/* For a command line that starts Hydra's proxy on other hosts, the position of the proxy's name;
 * else 0. */
guint hd_hydra_proxy_position(char **words);
