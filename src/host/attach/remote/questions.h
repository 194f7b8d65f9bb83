/* Runs commands side by side, under a time limit, and collects the JSON that each answers with. */
#pragma once

#include "host/attach/remote/remote_shell.h"

#include <jansson.h>

typedef struct {
    GStrv command;
    json_t *answer; /* NULL if there was none */
    char *failure;  /* then a clause that says why */
} hd_question;

/* An empty array that owns its hd_question. */
GPtrArray *hd_questions_new(void);

/* Takes over `command`. */
hd_question *hd_questions_add(GPtrArray *questions, GStrv command);

/* Adds a question for the heddle on `host`, which runs there as `heddle remote REQUEST`. Takes over
 * `request`. A NULL host asks a heddle on this one, and needs no shell. */
hd_question *hd_ask_host(GPtrArray *questions, const hd_remote_shell *shell, const char *host,
                         json_t *request);

/* The cause and the cure for a question that got no answer. */
char *hd_host_problem(const char *host, const hd_question *question);

/* The limit counts for each command from its own start. Any thread may call this. */
void hd_questions_ask(GPtrArray *questions, uint64_t timeout_ns);

/* The same without a bound on how many run side by side, for answers about one and the same time.
 */
void hd_questions_ask_at_once(GPtrArray *questions, uint64_t timeout_ns);
