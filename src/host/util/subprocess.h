/* The one place where the host starts processes: other programs, and copies of heddle. */
#pragma once

#include "host/util/error.h"

#include <sys/types.h>

/* What a stream may be in place of a descriptor. */
enum {
    HD_STREAM_OWN = -1, /* heddle's stream of the same number */
    HD_STREAM_NULL = -2,
    HD_STREAM_PIPE = -3,
};

typedef struct {
    char **environment;     /* NULL for heddle's own */
    int streams[3];         /* become the program's stdin, stdout and stderr */
    bool own_session;       /* it has no terminal, and its group can be signalled as a whole */
    bool ends_with_heddle;  /* it gets SIGTERM when the thread that started it ends (Linux) */
    bool fixed_addresses;   /* its memory is laid out alike in each run (Linux) */
    bool unblocked_signals; /* it does not inherit heddle's signal mask */
} hd_subprocess_plan;

typedef struct {
    pid_t pid;
    int pipes[3]; /* heddle's end of each HD_STREAM_PIPE, which the caller closes; else -1 */
} hd_subprocess;

/* Starts a program, found on the PATH, with no descriptor but its streams. The caller reaps it. */
bool hd_subprocess_start(char **command, const hd_subprocess_plan *plan, hd_subprocess *started,
                         GError **error);

/* Runs a program to its end, with no input. Where `out` or `err` is NULL, that stream is heddle's.
 * `status`, which may be NULL, is as waitpid gives it. */
bool hd_subprocess_run(char **command, char **out, char **err, int *status, GError **error);

/* A copy of heddle, and heddle's end of a socket to the copy. Both are -1 if there is none. */
typedef struct {
    pid_t pid;
    int channel;
} hd_forked;

/* Calls `work` in a copy of heddle, which inherits every descriptor and signal setting, and ends
 * when `work` returns. The socket closes on exec. On failure errno says why. */
hd_forked hd_subprocess_fork(void (*work)(int channel, void *context), void *context);

/* The same for a guardian, which clears up once its socket shows that heddle has died. It blocks
 * all signals, and has a group of its own so that it survives a kill of heddle's. */
hd_forked hd_subprocess_guard(void (*work)(int channel, void *context), void *context);

/* Kills the copy, and closes the socket. */
void hd_forked_end(hd_forked forked);

/* Calls `work` in a copy of heddle, because it runs foreign code that may crash or hang. True if it
 * returned within the time limit: only then are its changes to the `size` bytes at `data` kept.
 * `status`, which may be NULL, is as waitpid gives it, or -1 with errno if no copy could be made.
 */
bool hd_subprocess_try(void (*work)(void *data), void *data, size_t size, unsigned seconds,
                       int *status);

/* Both reap the process, and return its status as waitpid gives it. They ignore an id below 1. */
int hd_subprocess_wait(pid_t pid);
int hd_subprocess_kill(pid_t pid);
