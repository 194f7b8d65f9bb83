/* Signal-safe. */
#include "inject/io/unseen.h"

#include "core/os/linux/proc.h"
#include "core/os/task.h"
#include "inject/io/calls.h"

#include <string.h>

#define THREADS_AT_A_TIME 32

typedef struct {
    uint64_t read, written;
} byte_counts;

/* How much of the difference is not to be added again. */
typedef struct {
    _Atomic uint64_t read, written;
} settled_counts;

static hd_storage_key key = {.size = sizeof(settled_counts)};
static hd_io_process_record *_Atomic sums;
static byte_counts before_start;
static _Atomic uint32_t next_thread;

static uint64_t number_after(const char *text, const char *label)
{
    while (text && !hd_starts_with(text, label)) {
        text = strchr(text, '\n');
        text = text ? text + 1 : NULL;
    }
    const char *digits = text ? text + strlen(label) : "";
    return hd_read_number(&digits, 10);
}

static bool read_counts(int tid, byte_counts *counts)
{
    char text[128];
    if (hd_proc_read(HD_PROC_THREAD, tid, "io", text, sizeof text) <= 0)
        return false;
    *counts = (byte_counts){number_after(text, "rchar: "), number_after(text, "wchar: ")};
    return true;
}

/* A fork clears the kernel's counts, but an exec does not. */
void hd_unseen_start(hd_io_process_record *record, bool forked)
{
    before_start = (byte_counts){0};
    sums = forked || read_counts(hd_os_pid(), &before_start) ? record : NULL;
}

void hd_unseen_start_thread(hd_thread *self)
{
    settled_counts *settled = hd_thread_storage_if_any(self, &key);
    if (settled)
        settled->read = settled->written = 0;
}

void hd_unseen_stop(void)
{
    sums = NULL;
}

static void settle(_Atomic uint64_t *settled, uint64_t counted, uint64_t seen,
                   _Atomic uint64_t *sum)
{
    uint64_t unseen = counted - HD_MIN(seen, counted), before = *settled;
    if (unseen > before && atomic_compare_exchange_strong(settled, &before, unseen))
        *sum += unseen - before;
}

static bool is_in_transfer(const hd_io_thread *own)
{
    return own && own->place.frame &&
           (own->place.operation == HD_IO_READ || own->place.operation == HD_IO_WRITE);
}

/* The wrappers' counts are read last, so that a call that ends meanwhile errs towards too few. */
static void update(hd_thread *thread, hd_io_process_record *record)
{
    byte_counts counted, start = thread->number == 0 ? before_start : (byte_counts){0};
    uint64_t started = thread->record->started;
    if (!read_counts(thread->tid, &counted))
        return;
    const hd_io_thread *own = hd_thread_storage_if_any(thread, &hd_io_thread_key);
    if (is_in_transfer(own))
        return;
    atomic_thread_fence(memory_order_acquire);
    byte_counts seen = {start.read + (own ? own->seen_read : 0),
                        start.written + (own ? own->seen_written : 0)};
    settled_counts *settled = hd_thread_storage(thread, &key);
    if (!settled || thread->phase != HD_THREAD_RUNNING || thread->record->started != started)
        return;
    settle(&settled->read, counted.read, seen.read, &record->unseen_read);
    settle(&settled->written, counted.written, seen.written, &record->unseen_written);
}

void hd_unseen_update(void)
{
    hd_io_process_record *record = sums;
    uint32_t count = record ? hd_thread_count() : 0;
    for (uint32_t turn = 0; turn < HD_MIN(count, THREADS_AT_A_TIME); turn++) {
        /* The first thread does most I/O, so it is never left out. */
        hd_thread *thread = hd_thread_at(turn ? 1 + next_thread++ % (count - 1) : 0);
        if (thread && thread->phase == HD_THREAD_RUNNING &&
            !(thread->record->flags & HD_THREAD_MPI_HELPER))
            update(thread, record);
    }
}
