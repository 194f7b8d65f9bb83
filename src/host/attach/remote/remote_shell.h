/* How a running launcher reaches its other hosts, read from its arguments and environment. */
#pragma once

#include "host/attach/find/ranks.h"
#include "host/attach/read/process.h"
#include "host/attach/read/variables.h"

/* Sets the remote shell of `ranks`: `wanted` if it is not NULL, else the starter's own. */
bool hd_choose_remote_shell(hd_ranks *ranks, const char *wanted, hd_process_tree *tree,
                            hd_variables *variables, GError **error);

/* The word after `option` in a command line, or NULL. */
const char *hd_word_after(char **words, const char *option);

/* For a command line that starts Hydra's proxy on other hosts, the position of the proxy's name;
 * else 0. */
guint hd_hydra_proxy_position(char **words);
