/* One gdb on one rank, driven through its machine interface. Nothing here waits: answers arrive
 * while events are handled. gdb attaches to the rank, so the program never shares its streams. */
#pragma once

#include "host/attach/find/ranks.h"
#include "host/debug/gdb/helper.h"
#include "host/debug/gdb/mi.h"
#include "host/model/finding.h"

#define HD_GDB_MAX_FRAMES 1000
/* How the names start of the functions in which `heddle run` holds a crashed thread. */
#define HD_FREEZING_FUNCTIONS "hd_crash_before_"
/* On the stdin of `heddle debug-gdb`, which runs gdb on another host. */
#define HD_GDB_INTERRUPT '\003'
#define HD_GDB_PAUSE '\002'
#define HD_GDB_CHECK '\001'

typedef struct {
    uint64_t thread;
    guint depth; /* frames on the stack */
    guint level; /* of the selected frame */
    uint32_t line;
} hd_gdb_position;

/* Why the rank last stopped. */
typedef enum {
    HD_STOP_OTHER,
    HD_STOP_INTERRUPTED,
    HD_STOP_RETURNED,
} hd_stop;

typedef struct {
    int32_t rank;
    pid_t pid;
    char *host; /* NULL on this one */

    bool attached;
    bool busy;    /* it has not answered all that it was sent */
    bool running; /* the rank, as opposed to gdb alone */
    bool has_run;
    bool introduced; /* to the user */
    bool frozen;     /* the selected thread has crashed, and `heddle run` holds it */
    hd_stop stop;
    hd_gdb_position position;
    hd_named_stack *stack; /* by gdb's frame levels; heddle's own frames have no file or name */

    GString *answer; /* the user of this takes what it has shown */
    gsize settled;   /* the rank has run or been changed since this much of the answer */
    json_t *result;  /* of the last hd_gdb_request */
    bool failed;     /* the last command */
    int64_t heard_at;

    hd_helper *process;
    hd_inlet *inlet;
    uint64_t token;
    bool moved;
    bool missed_death;
    int death_signal;
    GArray *own_code;
} hd_gdb;

/* Starts `program` on the rank's host, and has it attach. */
hd_gdb *hd_gdb_start(const char *program, const hd_ranks *ranks, const hd_rank_process *process,
                     GError **error);
void hd_gdb_free(hd_gdb *gdb);

/* A command as the user would type it, or the lines of a block up to its `end`. */
void hd_gdb_command(hd_gdb *gdb, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Silently, for the command that follows. */
void hd_gdb_select_frame(hd_gdb *gdb, guint level);

/* A command of the machine interface. */
void hd_gdb_request(hd_gdb *gdb, const char *request);

/* As Ctrl-C in gdb. */
void hd_gdb_interrupt(hd_gdb *gdb);

/* Interrupts the rank, unless it stands still: gdb is then at work, perhaps on a breakpoint, and
 * would drop that. So this may have to be repeated. The second runs on the rank's host. */
void hd_gdb_pause(hd_gdb *gdb);
void hd_gdb_pause_here(const hd_helper *gdb, pid_t rank);

/* gdb can miss a death while it is not running the rank, or while it is stopping the threads. This
 * makes it the next answer, and may leave gdb busy for a moment. The second runs on the rank's
 * host: the line that tells heddle of the death, or NULL. */
void hd_gdb_check_rank(hd_gdb *gdb);
char *hd_gdb_death_notice(pid_t rank);

/* gdb detaches and ends once it is not busy. */
void hd_gdb_dismiss(hd_gdb *gdb);
