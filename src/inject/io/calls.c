/* Signal-safe. */
#include "inject/io/calls.h"

#include "core/base/hash.h"
#include "core/memory/arena.h"
#include "core/unwind/modules.h"
#include "inject/fault/holdings.h"
#include "inject/io/cycles.h"
#include "inject/runtime/process.h"
#include "inject/sample/linux/ticks.h"

#include <fcntl.h>
#include <string.h>

#define ALWAYS_INLINE inline __attribute__((always_inline))

#define QUICK_CALL_BYTES 4096
#define TIMED_EVERY 61 /* a prime, so as not to keep step with the program */

#define TALLY_BUCKETS 512
/* Past the first limit new tallies have no path, and past the second no file either. */
#define TALLIES_WITH_PATHS 32768
#define TALLIES_WITH_FILES 49152
#define TALLIES_MAX (TALLIES_WITH_FILES + HD_THREADS_MAX * HD_IO_OPERATIONS)

struct hd_io_scratch {
    uint32_t buckets[TALLY_BUCKETS]; /* the index of a tally plus one */
    hd_call_paths paths;
    hd_name_buffer name;
};

hd_storage_key hd_io_thread_key = {.size = sizeof(hd_io_thread)};
_Atomic uint32_t hd_io_late_calls;
_Atomic bool hd_io_has_ended;
/* It is stale after a fork, or once the thread has ended, and then is not that of hd_thread_self.
 */
static _Thread_local hd_io_thread *own_cache;
static hd_table tallies;
static bool is_on;

bool hd_io_calls_start(void)
{
    hd_table_init(&tallies, hd_process_segment(), HD_KIND_IO_TALLY, HD_OWNER_PROCESS,
                  sizeof(hd_io_tally_record), TALLIES_MAX);
    hd_io_has_ended = false;
    hd_io_late_calls = 0;
    return is_on = hd_files_start();
}

void hd_io_forget_thread(hd_thread *self)
{
    hd_io_thread *own = hd_thread_storage_if_any(self, &hd_io_thread_key);
    if (!own)
        return;
    *own = (hd_io_thread){.scratch = own->scratch, .thread = self};
    for (int i = 0; own->scratch && i < HD_CALL_PATHS; i++) {
        if (own->scratch->paths.paths[i].name)
            own->scratch->paths.paths[i].name = NULL;
    }
}

static HD_NOINLINE hd_io_thread *first_call(void)
{
    hd_thread *self = hd_thread_self;
    hd_io_thread *own = self && is_on ? hd_thread_storage(self, &hd_io_thread_key) : NULL;
    if (own && !own->scratch)
        own->scratch = hd_arena_allocate(sizeof *own->scratch);
    if (!own || !own->scratch)
        return NULL;
    own->thread = self;
    return own_cache = own;
}

static inline hd_io_thread *own_state(void)
{
    hd_io_thread *own = own_cache;
    return HD_LIKELY(own && own->thread == hd_thread_self) ? own : first_call();
}

/* Fails in a signal handler that has interrupted another user. A handler may also leave by longjmp,
 * which a later call from no further in proves. */
static bool take_scratch(hd_io_thread *own, uintptr_t frame)
{
    if (HD_UNLIKELY(own->busy) && (frame < own->busy || frame >= hd_thread_self->stack.high))
        return false;
    own->busy = frame;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

static void release_scratch(hd_io_thread *own)
{
    atomic_signal_fence(memory_order_seq_cst);
    own->busy = 0;
}

static HD_NOINLINE hd_file_id discover(hd_io_call *call, int descriptor)
{
    if (descriptor < 0 || !take_scratch(call->own, (uintptr_t)call))
        return HD_FILE_UNKNOWN;
    hd_file_id file = hd_file_discover(&call->own->scratch->name, descriptor);
    release_scratch(call->own);
    return file;
}

static hd_file_id file_of(hd_io_call *call, int descriptor)
{
    hd_file_id file = hd_descriptor_file(descriptor);
    return HD_LIKELY(file) ? file : discover(call, descriptor);
}

void hd_io_enter(hd_io_call *call, const char *name, hd_io_operation operation, int descriptor,
                 uintptr_t site, uintptr_t callee)
{
    hd_io_thread *own = call->own = own_state();
    if (!own)
        return;
    call->callee = callee;
    call->place.site = site;
    call->place.name = name;
    call->place.operation = (uint16_t)operation;
    /* fopen seeks to the end of a file before its wrapper can name that. */
    call->place.file =
        operation == HD_IO_SEEK ? hd_descriptor_file(descriptor) : file_of(call, descriptor);
    if (hd_sampler_misses_kernel())
        hd_sampler_enter_kernel();
    call->outer.frame = own->place.frame;
    if (HD_UNLIKELY(call->outer.frame))
        call->outer = own->place;
    own->place.site = call->place.site;
    own->place.name = call->place.name;
    own->place.operation = call->place.operation;
    own->place.file = call->place.file;
    own->place.frame = (uintptr_t)call;
    const hd_call_path *latest = own->scratch->paths.latest;
    bool is_quick = latest && latest->last.quick_calls >= HD_IO_QUICK_RUN &&
                    latest->last.quick_calls % TIMED_EVERY && latest->frame == (uintptr_t)call &&
                    latest->name == name && latest->last.tally &&
                    latest->last.tally->file == call->place.file;
    call->usual_cycles = is_quick ? latest->last.usual_cycles : 0;
    call->cycles = call->usual_cycles ? call->usual_cycles : hd_io_cycles();
}

/* A call that has no descriptor is about a name, or opens one. */
static bool is_file_call(const hd_io_place *place)
{
    if (place->file == HD_FILE_UNKNOWN)
        return place->operation == HD_IO_OPEN || place->operation == HD_IO_METADATA;
    return place->file != HD_FILE_HIDDEN &&
           hd_io_is_file_call(hd_file_record(place->file)->kind, place->operation);
}

static inline void stop(hd_io_call *call)
{
    if (!call->usual_cycles) {
        uint64_t now = hd_io_cycles();
        /* The counters of two processors may differ a little. */
        call->cycles = now > call->cycles ? now - call->cycles : 0;
    }
    if (hd_sampler_misses_kernel())
        hd_sampler_leave_kernel(is_file_call(&call->place) ? 0 : call->callee);
}

static inline void depart(hd_io_call *call)
{
    if (HD_UNLIKELY(call->outer.frame > (uintptr_t)call))
        call->own->place = call->outer;
    else
        call->own->place.frame = 0;
}

/* A handler that interrupts this can at worst cause a second record with the same key. */
static HD_NOINLINE hd_io_tally_record *tally_for(hd_io_thread *own, hd_node_id path,
                                                 hd_file_id file, hd_io_operation operation)
{
    for (;;) {
        uint32_t *bucket =
            &own->scratch
                 ->buckets[hd_hash_pair(path, (uint64_t)file << 8 | operation) % TALLY_BUCKETS];
        hd_io_tally_record *tally;
        for (uint32_t next = *bucket; next; next = tally->next_in_bucket) {
            tally = hd_table_at(&tallies, next - 1);
            if (tally->path == path && tally->file == file && tally->operation == operation)
                return tally;
        }
        if (tallies.count >= TALLIES_WITH_PATHS && path != HD_NODE_OTHER) {
            path = HD_NODE_OTHER;
            continue;
        }
        if (tallies.count >= TALLIES_WITH_FILES && file != HD_FILE_ANY) {
            file = HD_FILE_ANY;
            continue;
        }
        uint32_t index;
        tally = hd_process_owns_segment() ? hd_table_append(&tallies, 1, &index) : NULL;
        if (!tally)
            return NULL;
        *tally = (hd_io_tally_record){.path = path,
                                      .file = file,
                                      .operation = operation,
                                      .thread = hd_thread_self->number,
                                      .next_in_bucket = *bucket};
        atomic_signal_fence(memory_order_seq_cst);
        *bucket = index + 1;
        hd_io_calibrate();
        return tally;
    }
}

static HD_NOINLINE hd_io_tally_record *tally_without_path(hd_io_call *call, hd_file_id file)
{
    hd_node_id path =
        hd_tree_child(hd_process_tree(), hd_path_marker(HD_NODE_ROOT, HD_MARKER_INCOMPLETE),
                      hd_file_call_frame(call->place.name));
    return tally_for(call->own, path, file, call->place.operation);
}

static bool is_the_programs(const hd_call_path *path, hd_file_id file)
{
    return !path || path->caller != HD_CALLER_MPI || hd_file_record(file)->flags & HD_IO_OF_MPI;
}

static ALWAYS_INLINE void note_pace(struct hd_path_notes *last, const hd_io_call *call, long result)
{
    bool is_timed = !call->usual_cycles;
    if (result > QUICK_CALL_BYTES || (is_timed && call->cycles > hd_io_cycles_in(HD_IO_QUICK_NS))) {
        *last = (struct hd_path_notes){.tally = last->tally};
        return;
    }
    last->quick_calls++;
    if (!is_timed)
        return;
    /* The mean follows the latest few hundred. */
    if (last->timed_calls == HD_IO_QUICK_RUN) {
        last->timed_calls /= 2;
        last->quick_cycles /= 2;
    }
    last->quick_cycles += call->cycles;
    last->timed_calls++;
    last->usual_cycles = (uint32_t)(last->quick_cycles + last->timed_calls / 2) / last->timed_calls;
}

/* `path` may be NULL. */
static ALWAYS_INLINE void add(hd_io_call *call, hd_call_path *path, hd_file_id file, long result)
{
    if (file == HD_FILE_UNKNOWN || file == HD_FILE_HIDDEN || !is_the_programs(path, file) ||
        atomic_load_explicit(&hd_process_paused, memory_order_relaxed))
        return;
    hd_io_operation operation = call->place.operation;
    hd_io_tally_record *tally = path ? path->last.tally : tally_without_path(call, file);
    if (path && HD_UNLIKELY(!tally || tally->file != file || tally->operation != operation)) {
        tally = tally_for(call->own, path->path, file, operation);
        path->last = (struct hd_path_notes){.tally = tally};
    }
    if (!tally)
        return;
    tally->calls++;
    tally->cycles += call->cycles;
    if (path)
        note_pace(&path->last, call, result);
    if (result < 0) {
        tally->failed++;
    } else if (operation == HD_IO_READ || operation == HD_IO_WRITE) {
        tally->bytes += (uint64_t)result;
        tally->sizes[hd_io_size_bin((uint64_t)result)]++;
    }
    if (HD_UNLIKELY(atomic_load_explicit(&hd_io_has_ended, memory_order_relaxed)))
        hd_io_late_calls++;
}

static ALWAYS_INLINE hd_call_path *path_of(hd_io_call *call)
{
    return hd_call_path_of(&call->own->scratch->paths, call->own->thread, (uintptr_t)call,
                           call->place.name);
}

static ALWAYS_INLINE void count(hd_io_call *call, hd_file_id file, long result)
{
    if (file == HD_FILE_UNKNOWN || file == HD_FILE_HIDDEN)
        return;
    bool has_scratch = take_scratch(call->own, (uintptr_t)call);
    add(call, has_scratch ? path_of(call) : NULL, file, result);
    if (has_scratch)
        release_scratch(call->own);
}

hd_node_id hd_io_path_of(const char *name, uintptr_t frame)
{
    hd_io_thread *own = own_state();
    if (!own || !take_scratch(own, frame))
        return HD_NODE_ROOT;
    const hd_call_path *path = hd_call_path_of(&own->scratch->paths, own->thread, frame, name);
    hd_node_id node = path ? path->path : HD_NODE_ROOT;
    release_scratch(own);
    return node;
}

/* A handler may have forked during the call, and the child has other tables. */
static bool is_counted(const hd_io_call *call)
{
    return HD_LIKELY(call->own && call->own->thread == hd_thread_self);
}

void hd_io_leave(hd_io_call *call, long result)
{
    if (!is_counted(call))
        return;
    stop(call);
    depart(call);
    count(call, call->place.file, result);
}

void hd_io_leave_transfer(hd_io_call *call, ssize_t result)
{
    if (!is_counted(call))
        return;
    stop(call);
    if (result > 0 && call->place.operation == HD_IO_READ)
        call->own->seen_read += (uint64_t)result;
    else if (result > 0)
        call->own->seen_written += (uint64_t)result;
    depart(call);
    count(call, call->place.file, result);
}

/* The write has all of the time. */
void hd_io_leave_copy(hd_io_call *call, int source, ssize_t result)
{
    if (!is_counted(call))
        return;
    call->own->seen_read += (uint64_t)HD_MAX(result, 0);
    hd_io_leave_transfer(call, result);
    call->cycles = call->usual_cycles = 0;
    call->place.operation = HD_IO_READ;
    count(call, file_of(call, source), result);
}

/* Counts the call, and returns its file. `descriptor` is the one that it has opened, if any. */
static hd_file_id count_named(hd_io_call *call, int folder, const char *name, int descriptor,
                              long result)
{
    if (!take_scratch(call->own, (uintptr_t)call))
        return HD_FILE_UNKNOWN;
    hd_name_buffer *buffer = &call->own->scratch->name;
    hd_call_path *path = path_of(call);
    /* No thread or handler ends with an open, so that one is heddle's own. */
    bool is_own = path && path->caller == HD_CALLER_HEDDLE && call->place.operation == HD_IO_OPEN;
    bool may_add = !is_own && (!path || path->caller != HD_CALLER_MPI);
    hd_file_id file =
        name && !is_own ? hd_file_named(buffer, folder, name, may_add) : HD_FILE_UNKNOWN;
    if (!file && may_add)
        file = hd_file_discover(buffer, descriptor);
    if (!may_add && (!file || file == HD_FILE_HIDDEN || !is_the_programs(path, file)))
        file = HD_FILE_HIDDEN;
    add(call, path, file, result);
    hd_descriptor_note_origin(descriptor, path ? path->path : HD_NODE_ROOT);
    release_scratch(call->own);
    return file;
}

void hd_io_leave_named(hd_io_call *call, int folder, const char *name, long result)
{
    if (!is_counted(call))
        return;
    stop(call);
    depart(call);
    if (name && *name)
        count_named(call, folder, name, HD_NO_DESCRIPTOR, result);
    else if (result >= 0) /* AT_EMPTY_PATH makes it a call about the descriptor. */
        count(call, file_of(call, folder), result);
}

void hd_io_leave_open(hd_io_call *call, int folder, const char *name, int flags, int descriptor)
{
    hd_file_id file = HD_FILE_UNKNOWN;
    if (is_counted(call)) {
        stop(call);
        depart(call);
        bool names_folder = (flags & O_TMPFILE) == O_TMPFILE;
        file = count_named(call, folder, names_folder ? NULL : name, descriptor, descriptor);
    }
    if (descriptor >= 0)
        hd_descriptor_set(descriptor, file, flags);
}

void hd_io_count_ahead(int descriptor, size_t size)
{
    hd_io_call call = {.own = own_state(), .place.operation = HD_IO_WRITE};
    if (!call.own)
        return;
    hd_call_path path = {.path = hd_tree_child(hd_process_tree(), hd_path_here(hd_thread_self),
                                               hd_file_call_frame("write"))};
    add(&call, &path, file_of(&call, descriptor), (long)size);
}

void hd_io_announce(const char *name)
{
    hd_io_thread *own = own_state();
    if (!own || !take_scratch(own, (uintptr_t)&own))
        return;
    /* An MPI may take a prefix such as "lustre:" to name the file system. */
    const char *colon = strchr(name, ':'), *names[] = {name, colon ? colon + 1 : ""};
    for (size_t i = 0; i < HD_COUNT(names) && *names[i]; i++) {
        hd_file_id file = hd_file_named(&own->scratch->name, AT_FDCWD, names[i], true);
        if (file)
            hd_file_record(file)->flags |= HD_IO_OF_MPI;
    }
    release_scratch(own);
}

/* The number of the walk's frames up to the wrapper's, or 0 if the stack does not hold the call. */
static uint32_t find_wrapper(const hd_walk *walk, const hd_io_place *place)
{
    uint32_t count = walk->depth;
    while (count > 0 && walk->frames[count - 1].cfa <= place->frame)
        count--;
    return count > 1 && hd_frame_is_own(walk->frames[count - 1].frame) &&
                   walk->frames[count - 2].address == place->site - 1
               ? count
               : 0;
}

/* Other code below the C library's is a signal handler. */
static bool is_only_the_call(const hd_walk *walk, uint32_t first)
{
    bool is_in_libc = false;
    for (uint32_t i = first; i < walk->depth; i++) {
        bool is_libc = hd_frame_is_of(walk->frames[i].frame, HD_CLASS_LIBC);
        if (is_in_libc && !is_libc)
            return false;
        is_in_libc = is_libc;
    }
    return is_in_libc;
}

void hd_io_shape(hd_sample *sample)
{
    const hd_io_thread *own = hd_thread_storage_if_any(sample->thread, &hd_io_thread_key);
    if (!own || !own->place.frame || sample->cause == HD_SAMPLE_CALL ||
        sample->state == HD_STATE_MPI)
        return;
    hd_io_place place = own->place;
    uint32_t wrapper = place.frame ? find_wrapper(&sample->walk, &place) : 0, kept = sample->depth;
    if (!wrapper || !is_file_call(&place) ||
        (sample->cause != HD_SAMPLE_LEAVING && !is_only_the_call(&sample->walk, wrapper)))
        return;
    while (kept > 0 && sample->frames[kept - 1].cfa <= place.frame)
        kept--;
    hd_stack_frame *frame = hd_sample_splice(sample, kept, sample->depth - kept, 1);
    if (frame)
        *frame = (hd_stack_frame){.cfa = place.frame, .frame = hd_file_call_frame(place.name)};
}
