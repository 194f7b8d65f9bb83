#include "host/fault/crash_cause.h"

#include "core/format/mpi_table.h"
#include "core/os/signal_facts.h"
#include "host/fault/stack_groups.h"

#include <inttypes.h>
#include <string.h>

/* Linux maps nothing below this, so it is a field or an element of a null pointer. */
#define NULL_PAGE_BYTES 65536
#define MEMORY_CURE "Run again with `--check all`, which may find the fault behind the crash."

char *hd_signal_name(int signal)
{
#define NAMED(name, number) [number] = #name,
    static const char *const names[] = {HD_SIGNALS(NAMED)};
    return signal > 0 && signal < (int)G_N_ELEMENTS(names) && names[signal]
               ? g_strdup(names[signal])
               : g_strdup_printf("signal %d", signal);
}

/* Drops the frames inside the outermost of `functions`, and returns whether there is one. */
static bool cut_at(hd_named_stack *stack, const char *const *functions)
{
    for (guint i = stack->len; i-- > 0;) {
        const char *function = g_array_index(stack, hd_named_frame, i).function;
        for (const char *const *name = functions; *name; name++) {
            size_t length = strlen(*name);
            /* Debug data has glibc's inner names, such as __GI_abort. */
            if (g_str_has_suffix(function, *name) &&
                (strlen(function) == length || g_str_has_prefix(function, "__"))) {
                g_array_remove_range(stack, 0, i);
                return true;
            }
        }
    }
    return false;
}
#define CUT_AT(stack, ...) cut_at(stack, (const char *const[]){__VA_ARGS__, NULL})

static char *abort_cause(const hd_process_snapshot *snapshot, hd_finding *finding)
{
    hd_named_stack *stack = finding->stack;
    if (snapshot->exception && CUT_AT(stack, "__cxa_throw", "__cxa_rethrow", "std::terminate")) {
        finding->cause = strcmp(snapshot->exception, "std::bad_alloc") == 0 ? HD_CAUSE_OUT_OF_MEMORY
                                                                            : HD_CAUSE_EXCEPTION;
        return g_strdup_printf("uncaught exception of type %s", snapshot->exception);
    }
    if (snapshot->message && CUT_AT(stack, "__assert_fail")) {
        const char *assertion = strstr(snapshot->message, "Assertion `");
        return g_strdup_printf("failed assertion: %s", assertion ? assertion : snapshot->message);
    }
    bool called = CUT_AT(stack, "abort");
    if (called && snapshot->message)
        return g_strdup_printf("the C library called abort: %s", snapshot->message);
    return called ? g_strdup("the program called abort") : NULL;
}

static const char *arithmetic_cause(int code)
{
    switch (code) {
    case HD_FPE_INTDIV:
        return "integer division by zero, or of the least integer by -1";
    case HD_FPE_FLTDIV:
        return "floating-point division by zero";
    case HD_FPE_FLTOVF:
        return "floating-point overflow";
    case HD_FPE_FLTUND:
        return "floating-point underflow";
    case HD_FPE_FLTINV:
        return "invalid floating-point operation";
    default:
        return "arithmetic error";
    }
}

static char *memory_cause(const hd_crash *crash, hd_finding *finding)
{
    if (crash->overflowed) {
        finding->cause = HD_CAUSE_STACK_OVERFLOW;
        return g_strdup("stack overflow");
    }
    finding->cure = g_strdup(MEMORY_CURE);
    /* The processor gives no address for these. */
    if (crash->code == HD_SI_KERNEL)
        return g_strdup("wild pointer, or misaligned vector access");
    return g_strdup_printf("%s, at address 0x%" PRIx64,
                           crash->address < NULL_PAGE_BYTES ? "null pointer"
                           : crash->code == HD_SEGV_ACCERR  ? "access to protected memory"
                                                            : "access to unmapped memory",
                           crash->address);
}

static char *signal_cause(const hd_process_snapshot *snapshot, hd_finding *finding)
{
    const hd_crash *crash = &snapshot->exit_record.crash;
    char *cause = crash->signal == HD_SIGABRT ? abort_cause(snapshot, finding) : NULL;
    if (cause)
        return cause;
    if (crash->code <= 0 && crash->sender == 0)
        return g_strdup("it was sent a signal");
    if (crash->code <= 0 && crash->sender != snapshot->pid)
        return g_strdup_printf("process %d sent it a signal", crash->sender);
    if (crash->code <= 0) {
        CUT_AT(finding->stack, "raise");
        return g_strdup("the program raised a signal");
    }
    switch (crash->signal) {
    case HD_SIGSEGV:
        return memory_cause(crash, finding);
    case HD_SIGBUS:
        if (crash->overflowed)
            return memory_cause(crash, finding);
        if (crash->code == HD_BUS_OR_PROTECTED)
            return g_strdup_printf("access to protected memory, or past the end of a mapped file, "
                                   "at address 0x%" PRIx64,
                                   crash->address);
        return g_strdup_printf("bus error at address 0x%" PRIx64
                               ", as from a mapped file that is too short or a full disk",
                               crash->address);
    case HD_SIGFPE:
        return g_strdup(arithmetic_cause(crash->code));
    case HD_SIGILL:
        return g_strdup("illegal instruction: a trap, or code built for another processor");
    case HD_SIGSYS:
        return g_strdup("forbidden system call");
    default:
        return g_strdup("breakpoint trap");
    }
}

static char *script_cause(const hd_process_snapshot *snapshot, hd_finding *finding)
{
    const hd_script_end *end = &snapshot->script_end;
    if (end->kind == HD_CRASH_SCRIPT_EXIT) {
        finding->cause = HD_CAUSE_EARLY_EXIT;
        finding->cure =
            g_strdup(snapshot->exit_record.mpi_phase == HD_MPI_FINALIZING
                         ? "Let all ranks leave together, or end the whole job with "
                           "`MPI.COMM_WORLD.Abort(1)`."
                         : "Remove the reason for the exit, or let all ranks leave together.");
        return g_strdup("it called sys.exit before other ranks had finished");
    }
    finding->cause =
        g_strcmp0(end->exception, "MemoryError") == 0 ? HD_CAUSE_OUT_OF_MEMORY : HD_CAUSE_EXCEPTION;
    if (snapshot->ranks > 1 && snapshot->exit_record.mpi_phase == HD_MPI_FINALIZING)
        finding->cure =
            g_strdup("Remove the reason for the exception, or catch it. With `python -m "
                     "mpi4py SCRIPT`, an exception ends the whole job at once.");
    g_autofree char *message =
        g_strdelimit(g_strdup(end->message ? end->message : ""), "\r\n", ' ');
    if (g_str_has_suffix(g_strstrip(message), "."))
        message[strlen(message) - 1] = '\0';
    return g_strdup_printf("uncaught %s%s%s", end->exception, *message ? ": " : "", message);
}

static bool passes(const hd_named_stack *stack, const char *prefix)
{
    for (guint i = 0; i < stack->len; i++) {
        if (g_str_has_prefix(g_array_index(stack, hd_named_frame, i).function, prefix))
            return true;
    }
    return false;
}

static char *exit_cause(hd_finding *finding)
{
    const char *statement = passes(finding->stack, "_gfortran_error_stop") ? "ERROR STOP"
                            : passes(finding->stack, "_gfortran_stop")     ? "STOP"
                                                                           : NULL;
    if (statement) {
        finding->cure = g_strdup("Remove the reason for the stop. To end the whole job from one "
                                 "rank, call MPI_Abort.");
        return g_strdup_printf("it ran %s, and so exited without MPI_Finalize", statement);
    }
    if (!passes(finding->stack, "_gfortran_"))
        return g_strdup("it exited without MPI_Finalize");
    finding->cure = g_strdup("Remove the error that the job's output names. For input or output, "
                             "`iostat=` lets the program handle it.");
    return g_strdup("an error in Fortran's runtime ended it, and it exited without MPI_Finalize");
}

char *hd_crash_cause(const hd_process_snapshot *snapshot, hd_finding *finding)
{
    const hd_crash *crash = &snapshot->exit_record.crash;
    if (snapshot->script_end.kind && crash->kind == snapshot->script_end.kind)
        return script_cause(snapshot, finding);
    if (crash->kind == HD_CRASH_MPI_ABORT) {
        finding->cause = HD_CAUSE_MPI_ABORT;
        return g_strdup_printf("it called MPI_Abort with code %d", crash->code);
    }
    if (crash->kind == HD_CRASH_EXIT) {
        const char *call = hd_stack_mpi_function(finding->stack);
        finding->cause = call ? HD_CAUSE_MPI_ERROR : HD_CAUSE_EARLY_EXIT;
        if (call)
            return g_strdup_printf("MPI ended it for an error in %s", call);
        CUT_AT(finding->stack, "exit");
        return exit_cause(finding);
    }
    finding->cause = HD_CAUSE_SIGNAL;
    g_autofree char *cause = signal_cause(snapshot, finding), *name = hd_signal_name(crash->signal);
    if (g_str_has_suffix(cause, "."))
        cause[strlen(cause) - 1] = '\0';
    return g_strdup_printf("%s (%s)", cause, name);
}

char *hd_recent_call_words(const hd_recent_call *call)
{
    const heddle_mpi_description *function = &hd_mpi_descriptions[call->function];
    GString *words = g_string_new(function->name);
    bool sends = function->at[HEDDLE_MPI_ARG_DEST] >= 0;
    /* Special ranks and tags are below zero, and their values differ between MPIs. */
    if (sends || function->at[HEDDLE_MPI_ARG_SOURCE] >= 0) {
        if (call->peer >= 0)
            g_string_append_printf(words, " %s %d", sends ? "to" : "from", call->peer);
        if (call->tag >= 0)
            g_string_append_printf(words, ", tag %d", call->tag);
    } else if (function->at[HEDDLE_MPI_ARG_ROOT] >= 0 && call->peer >= 0) {
        g_string_append_printf(words, ", root %d", call->peer);
    }
    if (call->repeats > 1)
        g_string_append_printf(words, " (%u times)", call->repeats);
    return g_string_free(words, FALSE);
}
