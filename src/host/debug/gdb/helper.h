/* The processes that a debugging session starts. They are watched from GLib's main context. */
#pragma once

#include "host/util/subprocess.h"

typedef struct {
    pid_t pid;
    int status;   /* as a shell gives it; negative while it runs */
    int pipes[3]; /* as in hd_subprocess */
    guint watch;
} hd_helper;

/* Keys such as Ctrl-C do not reach a helper with this in its plan, and it ends if heddle dies. */
#define HD_IN_BACKGROUND .own_session = true, .ends_with_heddle = true

hd_helper *hd_helper_start(char **command, const hd_subprocess_plan *plan, GError **error);

/* Does nothing once it has ended. */
void hd_helper_signal(const hd_helper *process, int signal);

/* Handles events until the helper has ended, or the time is over. */
void hd_helper_await(const hd_helper *process, int64_t patience_us);

/* Kills it if it still runs. */
void hd_helper_free(hd_helper *process);

/* Handles the events that are due, or else the next one, waiting at most `milliseconds`. */
void hd_handle_events(int milliseconds);

/* Text that arrives on a descriptor. */
typedef struct {
    int file; /* -1 once it has ended */
    guint watch;
    GString *text; /* the owner removes what it has used */
    void (*arrived)(void *owner);
    void *owner;
} hd_inlet;

/* Takes over `file`. `arrived` is also called at the end. */
hd_inlet *hd_inlet_new(int file, void (*arrived)(void *owner), void *owner);

/* Takes in what is there now. */
void hd_inlet_drain(hd_inlet *inlet);
void hd_inlet_free(hd_inlet *inlet);

/* Waits until all is written. */
bool hd_write_all(int file, const char *bytes, size_t length);
