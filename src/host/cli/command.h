/* A command of the heddle program. A file command_<name>.c in this folder defines
 * `const hd_command hd_command_<name>`; its table of options drives both parsing and --help. */
#pragma once

#include "host/util/error.h"
#include "host/util/exit_status.h"

typedef struct {
    const char *name;
    char letter;       /* 0 for none */
    const char *value; /* the value's name in the help; NULL for a flag */
    const char *help;
} hd_command_option;

typedef struct hd_arguments hd_arguments;

typedef struct {
    const char *name;
    bool is_hidden;      /* from the list of commands, since only heddle calls it */
    const char *usage;   /* what follows "heddle NAME" */
    const char *summary; /* one line */
    const char *example;
    char *(*notes)(void); /* paragraphs that follow the options, to be freed; may be NULL */
    const hd_command_option *options; /* ends with a NULL name */
    bool wraps_command;               /* the first operand ends heddle's own options */
    bool single_dash_names;           /* takes -ex for --ex */
    int wrong_call_status;            /* 0 stands for HD_STATUS_WRONG_CALL */
    int (*run)(const hd_arguments *arguments);
} hd_command;

struct hd_arguments {
    const hd_command *command;
    char **operands; /* ends with NULL */
    int operand_count;
    GHashTable *values; /* option name to GPtrArray of char * */
};

/* The last value given for an option, "" for a flag that was given, or NULL. */
const char *hd_argument(const hd_arguments *arguments, const char *name);

/* All values of a repeated option, in order, or NULL. */
const GPtrArray *hd_argument_list(const hd_arguments *arguments, const char *name);

/* Prints the message and where to find help, and returns the status for a wrong call. */
int hd_wrong_call(const hd_arguments *arguments, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints the error and returns HD_STATUS_FAILED. */
int hd_failed(const GError *error);

/* Parses `argv`, whose first word is the command's name, and runs the command or prints its help.
 */
int hd_command_main(const hd_command *command, int argc, char **argv);
