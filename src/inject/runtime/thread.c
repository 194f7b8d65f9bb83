/* Signal-safe. */
#include "inject/runtime/thread.h"

#include "core/memory/arena.h"
#include "core/os/clock.h"
#include "core/os/memory.h"
#include "core/os/resource_limit.h"
#include "inject/runtime/process.h"

#define LOCK_PATIENCE_NS (200 * HD_MILLISECOND)
/* The address space that a measured thread takes: a signal stack, its scopes, and two rationed
 * tracers. */
#define THREAD_BYTES (1200 << 10)
/* Of a limit on address space, heddle takes these shares. With the segment's and the tables of
 * fixed size, that is under a tenth of a gigabyte. */
#define THREADS_DIVISOR 20
#define WALKERS_DIVISOR 100

typedef struct {
    hd_table records;
    _Atomic uint32_t free_count; /* spares the search while a team of thousands is started */
    hd_thread *_Atomic threads[HD_THREADS_MAX];
} thread_list;

_Thread_local hd_thread *hd_thread_self;
static thread_list *list;

bool hd_threads_reset(void)
{
    list = hd_os_map(sizeof *list);
    if (list)
        hd_table_init(&list->records, hd_process_segment(), HD_KIND_THREAD, HD_OWNER_PROCESS,
                      sizeof(hd_thread_record), HD_THREADS_MAX);
    return list != NULL;
}

uint32_t hd_thread_count(void)
{
    return list->records.count;
}

hd_thread *hd_thread_at(uint32_t number)
{
    return list->threads[number];
}

/* The program may set its limit at any time. */
static bool has_room_for_another(void)
{
    uint64_t limit = hd_os_limit(RLIMIT_AS);
    hd_walkers_ration(limit / WALKERS_DIVISOR);
    return hd_thread_count() <= limit / THREADS_DIVISOR / THREAD_BYTES;
}

static hd_thread *add_thread(uintptr_t start_routine)
{
    if (!has_room_for_another())
        return NULL;
    uint32_t number;
    hd_thread_record *record = hd_table_append(&list->records, 1, &number);
    hd_thread *thread = record ? hd_arena_allocate(sizeof *thread) : NULL;
    if (!thread || !hd_totals_init(&thread->totals, hd_process_segment(), number, HD_TOTALS_MAX))
        return NULL;
    hd_bins_init(&thread->timeline, hd_process_segment(), number, record, hd_process_elapsed_ns());
    thread->number = number;
    thread->record = record;
    thread->start_routine = start_routine;
    thread->phase = HD_THREAD_CREATED;
    list->threads[number] = thread;
    return thread;
}

hd_thread *hd_thread_claim(uintptr_t start_routine)
{
    for (uint32_t number = 0; list->free_count > 0 && number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        hd_thread_phase unused = HD_THREAD_FREE;
        if (thread && thread->phase == unused && thread->start_routine == start_routine &&
            atomic_compare_exchange_strong(&thread->phase, &unused, HD_THREAD_CREATED)) {
            list->free_count--;
            return thread;
        }
    }
    return add_thread(start_routine);
}

void hd_thread_release(hd_thread *thread)
{
    list->free_count++;
    thread->phase = HD_THREAD_FREE;
}

void *hd_thread_storage(hd_thread *thread, hd_storage_key *key)
{
    static _Atomic uint32_t places_given;
    void *storage = hd_thread_storage_if_any(thread, key);
    if (HD_LIKELY(storage))
        return storage;
    if (!key->place) {
        uint32_t none = 0, place = ++places_given;
        if (place > HD_STORAGE_KEYS_MAX)
            return NULL;
        atomic_compare_exchange_strong(&key->place, &none, place);
    }
    void *fresh = hd_arena_allocate(key->size);
    return atomic_compare_exchange_strong(&thread->storage[key->place - 1], &storage, fresh)
               ? fresh
               : storage;
}

bool hd_thread_try_lock(hd_thread *thread)
{
    return hd_spin_try(&thread->lock);
}

bool hd_thread_lock(hd_thread *thread)
{
    return hd_spin_acquire_within(&thread->lock, LOCK_PATIENCE_NS);
}

void hd_thread_unlock(hd_thread *thread)
{
    hd_spin_release(&thread->lock);
}
