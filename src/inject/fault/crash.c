/* Signal-safe. */
#include "inject/fault/crash.h"

#include "core/os/clock.h"
#include "core/os/exiting.h"
#include "core/os/signal_facts.h"
#include "core/os/task.h"
#include "core/os/tracer.h"
#include "inject/fault/ancestors.h"
#include "inject/fault/overflow.h"
#include "inject/fault/snapshot.h"
#include "inject/fault/waits.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/neighbours.h"
#include "inject/runtime/process.h"
#include "inject/sample/memory/failed_allocations.h"
#include "inject/sample/memory/readings.h"
#include "inject/sample/sampler.h"

#include <string.h>

#define ANSWER_PATIENCE_NS (700 * HD_MILLISECOND)
#define REPORT_PATIENCE_NS (30 * HD_SECOND)
#define GRACE_NS (2 * HD_SECOND)

typedef struct {
    hd_crash crash;
    hd_registers registers;
    uint64_t failed_allocation_ns;
    hd_overflow_record overflow;
} fault;

static hd_crash_settings settings;
static _Thread_local fault offered; /* to the program's handler */
/* A request to end, while the program's handler has it. */
static _Thread_local struct {
    int signal;
    hd_registers registers;
} handled_end;
static _Atomic int dying_thread;
static _Atomic bool released;
static uint64_t kill_due_ns, heard_token;
static _Atomic uint64_t heard_death_ns;

void hd_crash_start(const hd_crash_settings *chosen)
{
    settings = *chosen;
    dying_thread = 0;
    released = false;
    kill_due_ns = heard_token = 0;
    heard_death_ns = 0;
}

static bool is_in_aftermath(void)
{
    return heard_death_ns && hd_os_now_ns() - heard_death_ns < HD_AFTERMATH_NS;
}

bool hd_crash_is_under_way(void)
{
    return dying_thread || is_in_aftermath();
}

bool hd_signal_is_fault(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
           signal == SIGABRT || signal == SIGTRAP || signal == SIGSYS;
}

static fault describe(const siginfo_t *info, const void *context)
{
    hd_signal_facts facts = hd_signal_facts_of(info, context);
    fault found = {.crash = {.kind = HD_CRASH_SIGNAL,
                             .signal = facts.signal,
                             .code = facts.code,
                             .address = facts.address,
                             .sender = facts.sender},
                   .failed_allocation_ns = hd_failed_allocation_age_ns(),
                   .overflow = hd_overflow_of(info, context)};
    found.crash.overflowed = found.overflow.limit_bytes != 0;
    hd_registers_from_context(&found.registers, context);
    return found;
}

static bool stack_passes(const hd_registers *registers, hd_address_range code)
{
    hd_walker *walker = hd_walker_create();
    if (!walker)
        return false;
    hd_stack_bounds bounds = hd_thread_self ? hd_thread_self->stack : (hd_stack_bounds){0};
    hd_walk walk = hd_walker_walk_innermost(walker, registers, bounds, 64);
    bool passes = false;
    for (uint32_t i = 0; i < walk.depth; i++)
        passes |= hd_address_range_holds(code, walk.frames[i].address, 1);
    hd_walker_destroy(walker);
    return passes;
}

/* A handler that was left by longjmp is no longer on the stack. */
static bool is_inside_handler(const hd_registers *registers)
{
    uintptr_t pc = hd_registers_pc(&offered.registers);
    return offered.crash.kind && stack_passes(registers, (hd_address_range){pc, pc + 1});
}

static bool is_handling_end(const hd_registers *registers)
{
    uintptr_t pc = hd_registers_pc(&handled_end.registers);
    return handled_end.signal && stack_passes(registers, (hd_address_range){pc, pc + 1});
}

static void add_reasons(hd_crash *crash)
{
    if (crash->signal != HD_SIGABRT)
        return;
    /* The message follows its size, and a type's name follows its table of virtual functions. */
    if (settings.abort_message && *settings.abort_message)
        crash->message = hd_process_text(*settings.abort_message + sizeof(unsigned));
    const char *const *type = settings.exception_type ? settings.exception_type() : NULL;
    if (type)
        crash->exception = hd_process_text(type[1]);
}

/* A launcher kills the other ranks as soon as this one is gone, so they answer first. */
static void call_others(void)
{
    const hd_segment_header *header = hd_process_header();
    hd_snapshot_request call = {0};
    hd_note_read(header->parts, HD_FILE_REQUEST, &call, sizeof call);
    if (call.reason == HD_REQUEST_END)
        return;
    hd_process_sweep(); /* a neighbour may have been killed */
    if (header->ranks < 2)
        return;
    call = hd_snapshot_request_make(header->parts, HD_REQUEST_DEATH, hd_launch_tag_of(header));
    hd_snapshot_answer(call);
    /* The wait is heddle's, and no part of the program's profile. */
    bool was_paused = atomic_exchange(&hd_process_paused, true);
    hd_snapshot_request_await(header->parts, call, header->ranks, ANSWER_PATIENCE_NS);
    hd_sampler_set_paused(was_paused);
}

static void hold(void)
{
    const hd_segment_header *header = hd_process_header();
    hd_held held;
    if (settings.hold == HD_HOLD_FOR_DEBUGGER)
        hd_os_admit_tracers(true);
    hd_checkpointer_save();
    /* A later failure waits behind the first, or its death would end the job. */
    if (!hd_note_read(header->parts, HD_FILE_HELD, &held, sizeof held)) {
        held =
            (hd_held){.pid = header->pid, .rank = header->rank, .launch = hd_launch_tag_of(header)};
        memcpy(held.host, header->host, sizeof held.host);
        hd_note_write(header->parts, HD_FILE_HELD, &held, sizeof held);
    }
    uint64_t deadline_ns = hd_os_now_ns() + REPORT_PATIENCE_NS;
    bool was_paused = atomic_exchange(&hd_process_paused, true);
    /* The file is empty for a moment when two ranks write it at once. */
    for (int absent = 0; absent < 2 && !released && !hd_os_end_is_pending();) {
        if (settings.hold == HD_HOLD_FOR_REPORT && hd_os_now_ns() > deadline_ns)
            break;
        hd_os_sleep(hd_snapshot_request_interval_ns(header->ranks));
        absent = hd_note_read(header->parts, HD_FILE_HELD, &held, sizeof held) ? 0 : absent + 1;
    }
    hd_sampler_set_paused(was_paused);
}

/* Without heddle the process would be dead by now, so the calling thread must not end it. */
static void yield_to_dying_thread(void)
{
    int tid = hd_os_tid();
    while (dying_thread && dying_thread != tid)
        hd_os_sleep(10 * HD_MILLISECOND);
}

/* False if this thread has been here before. */
static bool become_dying_thread(void)
{
    for (int none = 0; !atomic_compare_exchange_strong(&dying_thread, &none, hd_os_tid());
         none = 0) {
        if (none == hd_os_tid())
            return false;
        yield_to_dying_thread();
    }
    return true;
}

/* Only a signal is sure to end the process: MPI_Abort and exit may need its other threads. */
static void record(const fault *found, bool is_final)
{
    uint64_t mask = hd_os_hush(), epoch_ns = hd_os_epoch_ns();
    hd_crash *crash = &hd_own_exit_record()->crash;
    if (become_dying_thread() && !crash->kind) {
        *crash = found->crash;
        crash->epoch_ns = epoch_ns;
        crash->follows_call = is_in_aftermath();
        crash->thread = hd_thread_self ? hd_thread_self->number : HD_OWNER_PROCESS;
        add_reasons(crash);
        hd_memory_note_crash(found->failed_allocation_ns);
        if (crash->overflowed)
            hd_overflow_save(&found->overflow);
        HD_SERVICES_CALL(process_fail, found->failed_allocation_ns != 0);
        hd_snapshot_crash(hd_thread_self, &found->registers);
        hd_snapshot_take(&found->registers);
        hd_snapshot_holds_threads = true;
        call_others();
        if (settings.hold != HD_HOLD_NEVER && crash->kind != HD_CRASH_EXIT)
            hold();
        hd_snapshot_holds_threads = false;
    }
    if (!is_final)
        dying_thread = 0;
    hd_os_unhush(mask);
}

static void record_end(int signal, const hd_registers *registers)
{
    if (!is_in_aftermath() && !kill_due_ns)
        hd_snapshot_take(registers);
    /* Said early, since the launcher may kill it while it waits. */
    hd_process_header()->ending = HD_ENDING_SIGNAL;
    hd_process_header()->ending_signal = hd_signal_recorded(signal);
    call_others();
}

/* The runtime of Intel Fortran answers SIGTERM with exit, and PETSc with MPI_Abort. The signal has
 * then ended the rank, which has not crashed. */
static void record_handled_end(void)
{
    uint64_t mask = hd_os_hush();
    released = true;
    if (become_dying_thread()) {
        if (!hd_checkpointer_is_ending())
            record_end(handled_end.signal, &handled_end.registers);
        hd_checkpointer_end(HD_ENDING_SIGNAL, handled_end.signal);
        dying_thread = 0;
    }
    hd_os_unhush(mask);
}

/* `heddle debug` knows a held thread by the start of this name (HD_FREEZING_FUNCTIONS). */
static void hd_crash_before_death(int signal, const siginfo_t *info, const void *context)
{
    if (!hd_process_owns_segment())
        return;
    fault found = describe(info, context);
    if (!hd_signal_is_fault(signal)) {
        released = true;
        if (become_dying_thread())
            record_end(signal, &found.registers);
    } else if (is_inside_handler(&found.registers)) {
        record(&offered, true);
    } else if (signal == SIGABRT && is_handling_end(&found.registers)) {
        record_handled_end();
    } else {
        record(&found, true);
    }
}

static void before_handler(const siginfo_t *info, const void *context)
{
    if (!hd_signal_is_fault(info->si_signo)) {
        handled_end.signal = info->si_signo;
        hd_registers_from_context(&handled_end.registers, context);
        return;
    }
    fault found = describe(info, context);
    /* A handler that calls abort is reporting the signal before. */
    if (info->si_signo != SIGABRT ||
        !(is_inside_handler(&found.registers) || is_handling_end(&found.registers)))
        offered = found;
}

static void after_handler(const siginfo_t *info, const void *context, bool still_handled)
{
    if (!hd_signal_is_fault(info->si_signo)) {
        handled_end.signal = 0;
        return;
    }
    hd_registers registers;
    hd_registers_from_context(&registers, context);
    /* abort goes on to kill the process through calls that no wrapper sees. */
    if (info->si_signo == SIGABRT && hd_process_owns_segment() &&
        stack_passes(&registers, settings.abort_code)) {
        hd_crash_before_death(SIGABRT, info, context);
        hd_checkpointer_end(HD_ENDING_SIGNAL, SIGABRT);
    } else if (still_handled) {
        offered.crash.kind = HD_CRASH_NONE;
    }
}

const hd_signal_observer hd_crash_observer = {before_handler, after_handler, hd_crash_before_death};

static void record_call(hd_crash crash)
{
    fault found = {.crash = crash, .failed_allocation_ns = hd_failed_allocation_age_ns()};
    hd_registers_here(&found.registers);
    if (is_inside_handler(&found.registers))
        record(&offered, false);
    else if (crash.kind && is_handling_end(&found.registers))
        record_handled_end();
    else if (crash.kind)
        record(&found, false);
}

void hd_crash_before_leaving(hd_ending ending)
{
    yield_to_dying_thread();
    bool deserts =
        hd_own_exit_record()->mpi_phase == HD_MPI_STARTED && hd_process_header()->ranks > 1;
    if (ending == HD_ENDING_EXIT)
        record_call((hd_crash){.kind = deserts ? HD_CRASH_EXIT : HD_CRASH_NONE});
}

void hd_crash_before_mpi_abort(int code)
{
    if (hd_process_owns_segment())
        record_call((hd_crash){.kind = HD_CRASH_MPI_ABORT, .code = code});
}

bool hd_crash_before_mpi_error(void)
{
    if (!hd_process_owns_segment() || hd_own_exit_record()->crash.kind ||
        hd_process_header()->ranks < 2)
        return false;
    record_call((hd_crash){.kind = HD_CRASH_EXIT});
    return true;
}

void hd_crash_withdraw(void)
{
    if (hd_own_exit_record()->crash.kind == HD_CRASH_EXIT)
        hd_own_exit_record()->crash = (hd_crash){.kind = HD_CRASH_NONE};
}

static void answer(hd_snapshot_request call)
{
    if (call.reason == HD_REQUEST_LOOK || (call.reason == HD_REQUEST_DEATH && !is_in_aftermath())) {
        hd_snapshot_take(NULL);
        hd_waits_settle();
    }
    if (call.reason == HD_REQUEST_DEATH)
        heard_death_ns = hd_os_now_ns();
    if (call.reason != HD_REQUEST_END)
        hd_process_sweep();
    hd_snapshot_answer(call);
    if (call.reason == HD_REQUEST_END) {
        /* A measured parent takes its own grace first. */
        hd_end_ancestors(GRACE_NS + GRACE_NS / 4);
        kill_due_ns = hd_process_elapsed_ns() + GRACE_NS;
        hd_os_signal_process(SIGTERM);
    }
}

/* The processes of a host take turns to read the request, which may lie on a file server. The
 * others read it only when the board shows a new one. */
static bool hear(hd_snapshot_request *call, uint64_t elapsed_ns)
{
    const hd_segment_header *header = hd_process_header();
    hd_mailbox *board = hd_neighbours_board(elapsed_ns);
    uint64_t polled_ns = board->polled_ns, token = board->token;
    uint64_t now_ns = hd_os_now_ns();
    bool has_turn = now_ns - polled_ns >= hd_snapshot_request_interval_ns(header->ranks) &&
                    atomic_compare_exchange_strong(&board->polled_ns, &polled_ns, now_ns);
    if (!has_turn && token == heard_token)
        return false;
    if (!hd_note_read(header->parts, HD_FILE_REQUEST, call, sizeof *call))
        return false;
    heard_token = call->token;
    if (token != call->token && atomic_compare_exchange_strong(&board->token, &token, call->token))
        hd_neighbours_rouse();
    return true;
}

void hd_crash_listen(uint64_t elapsed_ns)
{
    const hd_segment_header *header = hd_process_header();
    if (kill_due_ns && elapsed_ns > kill_due_ns) {
        hd_checkpointer_end(HD_ENDING_SIGNAL, SIGKILL);
        hd_os_signal_process(SIGKILL);
    }
    if (dying_thread || (header->ranks < 2 && !hd_waits_are_kept()))
        return;
    /* The end of the job is also that of a process which was started after the call. */
    hd_snapshot_request call;
    if (hear(&call, elapsed_ns) && hd_snapshot_request_reaches(call, hd_launch_tag_of(header)) &&
        call.token != hd_own_exit_record()->answered &&
        (call.token > header->start_epoch_ns || call.reason == HD_REQUEST_END))
        answer(call);
}
