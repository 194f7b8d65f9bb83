/* The answers of several ranks to one command, with what is equal printed once. */
#pragma once

#include "host/model/rank_set.h"
#include "host/report/text/text.h"

typedef struct hd_answers hd_answers;

hd_answers *hd_answers_new(void);
void hd_answers_free(hd_answers *answers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_answers, hd_answers_free)

/* What is known about a line beyond its text. */
typedef struct {
    guint line;     /* counted from 0 */
    char *identity; /* lines are merged only if this is equal too */
    char *remark;   /* printed under the line; may be NULL */
} hd_line_mark;

GArray *hd_line_marks_new(void);

/* `text` is gdb's. What differs between processes and tells nothing is left out, such as the
 * address of a breakpoint. An empty answer is ignored. `marks` may be NULL. */
void hd_answers_add(hd_answers *answers, int32_t rank, const char *text, const GArray *marks);

/* Answers with as many lines are compared line by line, if that is shorter:
 *     ranks 0,2  size = 4
 *     rank 0     rank = 0
 *     rank 2     rank = 2 */
void hd_answers_print(const hd_answers *answers, const hd_text *text);
