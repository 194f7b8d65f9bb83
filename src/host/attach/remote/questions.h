/* Runs commands side by side, under a time limit, and collects the JSON that each answers with. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

typedef struct {
    GStrv command;
    json_t *answer; /* NULL if there was none */
    char *failure;  /* then a clause that says why */
} hd_question;

/* An empty array that owns its hd_question. */
GPtrArray *hd_questions_new(void);

/* Takes over `command`. */
hd_question *hd_questions_add(GPtrArray *questions, GStrv command);

/* The limit counts for each command from its own start. Any thread may call this. */
void hd_questions_ask(GPtrArray *questions, uint64_t timeout_ns);
