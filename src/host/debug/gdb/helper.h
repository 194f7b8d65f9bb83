/* The processes that a debugging session starts. They are watched from GLib's main context. */
#pragma once

#include "host/util/error.h"

#include <sys/types.h>

typedef struct {
    char **environment;  /* NULL for heddle's own */
    int streams[3];      /* become its stdin, stdout and stderr; -1 keeps heddle's */
    bool keeps_terminal; /* otherwise keys such as Ctrl-C do not reach it */
    bool fixed_addresses;
    bool outlives_heddle; /* otherwise it gets SIGTERM if heddle dies */
} hd_helper_plan;

typedef struct {
    pid_t pid;
    int status; /* as a shell gives it; negative while it runs */
    guint watch;
} hd_helper;

hd_helper *hd_helper_start(char **command, const hd_helper_plan *plan, GError **error);

/* Does nothing once it has ended. */
void hd_helper_signal(const hd_helper *process, int signal);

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
