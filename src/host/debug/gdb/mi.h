/* The lines that gdb's machine interface prints, and the strings that it reads. */
#pragma once

#include "host/report/json.h"

#define HD_MI_MAX_DEPTH 64

typedef enum {
    HD_MI_OTHER,  /* not of the interface: what `shell` or a remote shell printed */
    HD_MI_PROMPT, /* "(gdb)" */
    HD_MI_RESULT = '^',
    HD_MI_EXECUTION = '*',
    HD_MI_STATUS = '+',
    HD_MI_NOTICE = '=',
    HD_MI_CONSOLE = '~',
    HD_MI_TARGET = '@',
    HD_MI_LOG = '&',
} hd_mi_kind;

typedef struct {
    hd_mi_kind kind;
    uint64_t token; /* 0 for none */
    char *text;     /* a stream's text, a record's class such as "done", or the whole other line */
    /* A record's results, else NULL. Tuples are objects. Lists are arrays, without the names that
     * some give their items. Strings hold gdb's bytes, which need not be UTF-8. */
    json_t *fields;
} hd_mi_record;

/* `line` has no line end. Anything malformed is HD_MI_OTHER. */
hd_mi_record hd_mi_parse(const char *line);
void hd_mi_record_clear(hd_mi_record *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_mi_record, hd_mi_record_clear)

/* A field of a tuple, which may be NULL. A missing field gives NULL, or 0. */
const char *hd_mi_text(const json_t *tuple, const char *name);
uint64_t hd_mi_number(const json_t *tuple, const char *name);

/* `text` as one argument of a command. */
char *hd_mi_quote(const char *text);
