/* The other processes of this run on this host, as their mailboxes reach them. Signal-safe. */
#pragma once

#include "core/format/mailbox.h"

#include <stdbool.h>

/* On the monitor: the mailbox that they all share. A young process has its own for that, since its
 * neighbours may still be starting. */
hd_mailbox *hd_neighbours_board(uint64_t elapsed_ns);

/* Has their monitors look now. */
void hd_neighbours_rouse(void);

/* Ends their monitors, and waits until the kernel no longer counts them. False if it found none. */
bool hd_neighbours_dismiss_monitors(void);

/* In the child of a fork. */
void hd_neighbours_forget(void);
