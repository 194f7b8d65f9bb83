/* The bytes that the kernel counts for a thread, less those that its wrapped calls moved. They come
 * from bare system calls, and from functions of libc that call no exported name. Signal-safe. */
#pragma once

#include "core/format/io_records.h"
#include "inject/runtime/thread.h"

void hd_unseen_start(hd_io_process_record *record, bool forked);
void hd_unseen_start_thread(hd_thread *self);

/* Brings the record up to date for a few threads, and for the next few at the next call. It opens
 * files, so it is for the monitor and the end of the process. */
void hd_unseen_update(void);

/* heddle has written a file of its own on one of the program's threads, which spoils the counts. */
void hd_unseen_stop(void);
