/* Finding the ranks on a job's other hosts, with the help of the heddle there. */
#pragma once

#include "host/attach/find/ranks.h"

/* A launcher's table lists each rank's first process. Has each host say which is the program. */
void hd_confirm_remote_ranks(hd_ranks *ranks);

/* Hydra may keep no table. Asks each host that it started a proxy on for that proxy's ranks. */
void hd_find_ranks_of_proxies(hd_ranks *ranks, hd_pid_tree *tree);

/* The other ends of those two: the answers to {"confirm": rows} and {"proxy": [port, id]}. */
json_t *hd_answer_confirm(const json_t *rows);
json_t *hd_answer_proxy(const json_t *proxy);
