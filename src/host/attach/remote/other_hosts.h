/* Asking the heddle on a job's other hosts. It runs there as `heddle remote REQUEST`. */
#pragma once

#include "host/attach/find/ranks.h"
#include "host/attach/read/process.h"
#include "host/attach/remote/questions.h"

typedef struct {
    const char *host;
    GPtrArray *processes; /* hd_rank_process, which belong to the hd_ranks */
} hd_host_ranks;

/* hd_host_ranks for each other host that has given no trouble so far. */
GArray *hd_ranks_by_host(const hd_ranks *ranks);

/* [[rank, pid]] */
json_t *hd_json_ranks(const GPtrArray *processes);
GArray *hd_ranks_from_json(const json_t *rows);

/* Takes over `request`. A NULL host asks a heddle on this one. */
hd_question *hd_ask_host(GPtrArray *questions, const hd_ranks *ranks, const char *host,
                         json_t *request);

/* The cause and the cure for a question that got no answer. */
char *hd_host_problem(const char *host, const hd_question *question);

/* A launcher's table lists each rank's first process. Has each host say which is the program. */
void hd_confirm_remote_ranks(hd_ranks *ranks);

/* Hydra may keep no table. Asks each host that it started a proxy on for that proxy's ranks. */
void hd_find_ranks_of_proxies(hd_ranks *ranks, hd_process_tree *tree);

/* The other ends of those two: the answers to {"confirm": rows} and {"proxy": [port, id]}. */
json_t *hd_answer_confirm(const json_t *rows);
json_t *hd_answer_proxy(const json_t *proxy);
