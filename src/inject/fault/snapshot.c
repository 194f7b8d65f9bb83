/* Signal-safe. */
#include "inject/fault/snapshot.h"

#include "core/os/clock.h"
#include "core/os/task.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/process.h"
#include "inject/sample/pin.h"

/* A runnable thread that gets no processor for this long keeps the place of its last sample. */
#define PATIENCE_NS (400 * HD_MILLISECOND)

typedef struct {
    _Atomic bool wanted;
    int ticks;
    hd_tracer *tracer;
} request;

_Atomic bool hd_snapshot_holds_threads;

static hd_storage_key stack_key = {.size = sizeof(hd_own_record)};
static hd_storage_key recent_key = {.size = sizeof(hd_own_record)};
static hd_storage_key request_key = {.size = sizeof(request)};
static _Thread_local hd_stack_record *filling;
static hd_exit_record unshared_exit_record, *exit_record = &unshared_exit_record;
static hd_table exit_records, crash_stacks;
static hd_tracer *crash_tracer, *snapshot_tracer;
static heddle_spinlock taking;

hd_exit_record *hd_own_exit_record(void)
{
    return exit_record;
}

void hd_snapshot_start(void)
{
    hd_table_init(&exit_records, hd_process_segment(), HD_KIND_EXIT_RECORD, HD_OWNER_PROCESS,
                  sizeof *exit_record, 1);
    hd_table_init(&crash_stacks, hd_process_segment(), HD_KIND_STACK, HD_OWNER_PROCESS,
                  sizeof(hd_stack_record), 1);
    hd_exit_record *shared = hd_table_reach(&exit_records, 0);
    unshared_exit_record = (hd_exit_record){0};
    exit_record = shared ? shared : &unshared_exit_record;
    crash_tracer = snapshot_tracer = NULL;
    hd_snapshot_holds_threads = false;
    hd_spin_release(&taking);
}

void *hd_thread_record_of(hd_thread *thread, hd_storage_key *key, uint32_t kind, uint32_t size)
{
    hd_own_record *own = hd_thread_storage(thread, key);
    if (own && !own->record) {
        hd_table_init(&own->table, hd_process_segment(), kind, thread->number, size, 1);
        own->record = hd_table_reach(&own->table, 0);
    }
    return own ? own->record : NULL;
}

hd_recent_record *hd_recent_calls(hd_thread *thread)
{
    return hd_thread_record_of(thread, &recent_key, HD_KIND_RECENT, sizeof(hd_recent_record));
}

hd_recent_record *hd_recent_calls_if_any(hd_thread *thread)
{
    const hd_own_record *own = hd_thread_storage_if_any(thread, &recent_key);
    return own ? own->record : NULL;
}

static hd_stack_record *stack_of(hd_thread *thread)
{
    return hd_thread_record_of(thread, &stack_key, HD_KIND_STACK, sizeof(hd_stack_record));
}

bool hd_snapshot_is_being_taken(void)
{
    return filling != NULL;
}

/* The last service to shape a sample. The frames stay out of the tree, which may be full. */
void hd_snapshot_shape(hd_sample *sample)
{
    hd_stack_record *stack = filling;
    if (!stack)
        return;
    stack->root = sample->root;
    stack->depth = HD_MIN(sample->depth, HD_STACK_FRAMES);
    stack->omitted = sample->depth - stack->depth;
    for (uint32_t i = 0; i < stack->depth; i++) {
        stack->frames[i] = sample->frames[i < HD_STACK_OUTER_FRAMES ? i : i + stack->omitted].frame;
        hd_process_describe_module(stack->frames[i]);
    }
    stack->fresh = true;
    sample->depth = 0;
}

static void capture(hd_tracer **tracer, hd_thread *thread, const hd_registers *registers,
                    hd_sample_cause cause, hd_stack_record *stack)
{
    if (!stack || !hd_tracer_get(tracer))
        return;
    bool complete;
    filling = stack;
    hd_tracer_locate(*tracer, thread, registers, cause, &complete);
    filling = NULL;
}

void hd_snapshot_crash(hd_thread *self, const hd_registers *registers)
{
    static hd_thread_record no_record;
    static hd_thread stranger = {.record = &no_record};
    capture(&crash_tracer, self ? self : &stranger, registers, HD_SAMPLE_CALL,
            hd_table_reach(&crash_stacks, 0));
}

void hd_snapshot_on_tick(void *context)
{
    hd_thread *self = hd_thread_self;
    request *asked = self ? hd_thread_storage_if_any(self, &request_key) : NULL;
    if (asked && asked->wanted) {
        hd_registers registers;
        hd_registers_from_context(&registers, context);
        capture(&asked->tracer, self, &registers, HD_SAMPLE_CALL, stack_of(self));
        asked->wanted = false;
    }
    while (hd_snapshot_holds_threads)
        hd_os_sleep(2 * HD_MILLISECOND);
}

static bool is_of_program(const hd_thread *thread)
{
    return thread && thread->phase == HD_THREAD_RUNNING &&
           !(thread->record->flags & HD_THREAD_MPI_HELPER);
}

/* The thread's lock keeps its stack mapped. */
static bool capture_if_still(hd_thread *thread)
{
    hd_registers registers;
    uint64_t before_ns, after_ns;
    if (!hd_thread_try_lock(thread))
        return false;
    bool captured = thread->phase == HD_THREAD_RUNNING && hd_pin(thread, &registers, &before_ns);
    if (captured) {
        capture(&snapshot_tracer, thread, &registers, HD_SAMPLE_BLOCKED, stack_of(thread));
        captured = hd_os_thread_cpu_ns(thread->tid, &after_ns) && after_ns == before_ns;
        hd_unpin(thread);
    }
    hd_thread_unlock(thread);
    return captured;
}

static void name_recent_sites(hd_thread *thread)
{
    hd_recent_record *recent = hd_recent_calls_if_any(thread);
    for (int i = 0; recent && i < HD_RECENT_CALLS; i++) {
        if (recent->calls[i].repeats && !recent->calls[i].frame)
            recent->calls[i].frame = hd_process_frame_at(recent->calls[i].site - 1);
    }
}

/* A running thread saves its own stack, at a tick of its processor time: any other signal could
 * cut a system call short. */
static void ask(hd_thread *thread, const hd_registers *own_registers)
{
    hd_stack_record *stack = stack_of(thread);
    request *asked = hd_thread_storage(thread, &request_key);
    if (!stack || !asked)
        return;
    stack->fresh = false;
    name_recent_sites(thread);
    if (thread == hd_thread_self && own_registers) {
        capture(&snapshot_tracer, thread, own_registers, HD_SAMPLE_CALL, stack);
    } else if (!capture_if_still(thread)) {
        asked->wanted = true;
        asked->ticks = hd_early_ticks_start(thread);
    }
}

/* Returns whether any thread has yet to answer. */
static bool collect(bool give_up)
{
    bool waiting = false;
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        request *asked = thread ? hd_thread_storage_if_any(thread, &request_key) : NULL;
        if (!asked)
            continue;
        if (asked->wanted && (give_up || !is_of_program(thread) || capture_if_still(thread)))
            asked->wanted = false;
        bool is_wanted = asked->wanted;
        waiting |= is_wanted;
        if (!is_wanted && asked->ticks) {
            hd_early_ticks_stop(asked->ticks);
            asked->ticks = 0;
        }
    }
    return waiting;
}

void hd_snapshot_take(const hd_registers *registers)
{
    if (!hd_spin_acquire_within(&taking, 2 * PATIENCE_NS))
        return;
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        if (is_of_program(hd_thread_at(number)))
            ask(hd_thread_at(number), registers);
    }
    uint64_t deadline_ns = hd_os_now_ns() + PATIENCE_NS;
    while (collect(hd_os_now_ns() > deadline_ns))
        hd_os_sleep(HD_MILLISECOND);
    hd_process_header()->resident_bytes = hd_os_resident_bytes();
    exit_record->snapshot_epoch_ns = hd_os_epoch_ns();
    hd_spin_release(&taking);
}

void hd_snapshot_answer(hd_snapshot_request call)
{
    char name[HD_NOTE_NAME_BYTES];
    exit_record->answered = call.token;
    hd_checkpointer_save();
    hd_note_name(HD_FOLDER_ANSWERS, hd_process_header(), name);
    hd_note_write(hd_process_header()->parts, name, NULL, 0);
}
