/* The system calls of stdio. glibc makes them directly, past any wrapper, but it reaches them
 * through a table of functions, which it has exported for C++ since 1999. heddle puts its own in
 * the places of four. So they are counted exactly, and a call that the buffer serves costs nothing
 * more.
 *
 * Checked against glibc 2.17 and 2.36. If a table is not as expected, it is left alone, and its
 * bytes count as unseen. */
#pragma once

void hd_streams_hook(void);

/* exit() writes out the streams' buffers after all destructors, and so after the last checkpoint.
 * This counts those writes in advance, and no later ones. */
void hd_streams_count_unwritten(void);
