#include "host/attach/read/capture.h"

#include "host/attach/read/process.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* What lies further out is read from the running thread; those frames seldom change. */
#define MAX_STACK_BYTES (512 * 1024)
#define RED_ZONE_BYTES 128
#define ATTEMPTS 8
#define GLANCES 20

void hd_capture_clear(hd_capture *capture)
{
    g_clear_pointer(&capture->stack, g_free);
    g_clear_pointer(&capture->python_stack, hd_python_stack_free);
    capture->taken = false;
}

void hd_capture_python(hd_capture *capture)
{
    hd_python_stack_free(capture->python_stack);
    capture->python_stack =
        capture->python ? hd_python_stack_read(capture->python, capture->registers.sp) : NULL;
}

void hd_capture_stack(hd_capture *capture)
{
    uint64_t sp = capture->registers.sp;
    const hd_mapping *mapping = hd_target_mapping_at(capture->target, sp);
    uint64_t start = MAX(sp - RED_ZONE_BYTES, mapping ? mapping->start : sp);
    size_t size = mapping ? MIN(mapping->end - start, MAX_STACK_BYTES) : MAX_STACK_BYTES;
    g_free(capture->stack);
    capture->stack = g_malloc(size);
    capture->stack_start = start;
    capture->stack_size = hd_target_read_some(capture->target, start, capture->stack, size);
    hd_capture_python(capture);
    capture->taken = true;
}

/* A write of up to PIPE_BUF bytes is never split, and nor is one to a plain file. */
static bool is_long_transfer(pid_t thread, long call, const uint64_t *arguments)
{
    if (!hd_stop_cuts_call_short(call, arguments) || call == SYS_close ||
        ((call == SYS_write || call == SYS_sendto) && arguments[2] <= PIPE_BUF))
        return false;
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", thread, (int)arguments[0]);
    struct stat facts;
    return stat(path, &facts) == 0 && !S_ISREG(facts.st_mode);
}

/* "running", "-1 SP PC" outside a system call, or the call's number, its arguments, SP and PC. */
static bool parse_wait(char *line, hd_capture *capture, bool *is_transfer)
{
    char *rest;
    long number = strtol(line, &rest, 10);
    if (rest == line)
        return false;
    uint64_t arguments[HD_SYSCALL_ARGUMENTS] = {0};
    for (int i = 0; number >= 0 && i < HD_SYSCALL_ARGUMENTS; i++)
        arguments[i] = strtoull(rest, &rest, 16);
    uint64_t sp = strtoull(rest, &rest, 16), pc = strtoull(rest, &rest, 16);
    capture->registers = hd_registers_from_wait(pc, sp, number >= 0 ? arguments : NULL);
    capture->call = number;
    *is_transfer = hd_stop_cuts_call_short(number, arguments);
    capture->is_in_long_transfer = is_long_transfer(capture->thread, number, arguments);
    return sp != 0;
}

void hd_capture_watch(hd_capture *capture)
{
    bool is_transfer;
    capture->is_in_long_transfer = false;
    for (int i = 0; i < GLANCES && !capture->is_in_long_transfer; i++) {
        /* The thread may be waiting for heddle's processor. */
        g_usleep(1);
        g_autofree char *line = hd_process_file(capture->thread, "syscall");
        if (line)
            parse_wait(line, capture, &is_transfer);
    }
}

/* The copy counts if the thread is in the same call afterwards, and its stack is the same too. */
static bool try_waiting(hd_capture *capture)
{
    g_autofree char *before = hd_process_file(capture->thread, "syscall");
    bool is_transfer;
    if (!before || !parse_wait(before, capture, &is_transfer))
        return false;
    hd_capture_stack(capture);
    g_autofree char *after = hd_process_file(capture->thread, "syscall");
    g_autofree uint8_t *again = g_malloc(capture->stack_size + 1);
    if (g_strcmp0(before, after) != 0 ||
        !hd_target_read(capture->target, capture->stack_start, again, capture->stack_size) ||
        memcmp(again, capture->stack, capture->stack_size) != 0)
        return false;
    capture->must_not_stop = is_transfer || hd_process_state(capture->thread) == 'D';
    return true;
}

void hd_capture_waiting(hd_capture *capture)
{
    for (int attempt = 0; attempt < ATTEMPTS && !capture->waiting; attempt++)
        capture->waiting = try_waiting(capture);
    if (!capture->waiting)
        hd_capture_clear(capture);
}
