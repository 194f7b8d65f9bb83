/* Signal-safe. */
#include "inject/python/script_end.h"

#include "core/format/crash.h"
#include "core/os/clock.h"
#include "core/os/peek.h"
#include "core/python/exception.h"
#include "inject/python/interpreter.h"
#include "inject/python/naming.h"
#include "inject/runtime/process.h"

#include <string.h>

#define HOOK_STACK_BYTES (64 << 10)
#define EXIT_STACK_BYTES 1024
/* A search takes up to a millisecond, and handlers that run at exit may write without end. */
#define SEARCHES_MAX 16
#define TRACEBACK "Traceback"

static bool is_watching;
static uint32_t searches_left;
static hd_table records;

void hd_script_end_start(void)
{
    is_watching = hd_python_runs_script();
    searches_left = SEARCHES_MAX;
    hd_table_init(&records, hd_process_segment(), HD_KIND_SCRIPT_END, HD_OWNER_PROCESS,
                  sizeof(hd_script_end_record), 1);
}

/* A script's outermost frame is its own, or that of `python -m`. */
static bool starts_script(hd_python_reader *reader, const hd_python_code *code)
{
    char name[32];
    hd_python_read_text(reader, code->name, name, sizeof name);
    return strcmp(name, "<module>") == 0 || strcmp(name, "_run_module_as_main") == 0;
}

/* False while the script runs, and while the interpreter imports what it needs to start. */
static bool may_be_ending(hd_python_reader *reader, uint64_t state)
{
    hd_python_cursor cursor = hd_python_cursor_at(reader, state);
    hd_python_step step;
    while ((step = hd_python_next(reader, &cursor)) <= HD_PYTHON_ENTRY)
        continue;
    return state && step == HD_PYTHON_END &&
           (!cursor.code.address ||
            (!starts_script(reader, &cursor.code) &&
             hd_python_owner_of(reader, &cursor.code, false) != HD_PYTHON_OF_IMPORT));
}

static void save_traceback(hd_python_reader *reader, uint64_t traceback, hd_stack_record *stack)
{
    hd_python_code code;
    uint32_t count = 0;
    for (uint64_t rest = traceback;
         count < HD_WALK_DEPTH_MAX && hd_python_next_in_traceback(reader, &rest, &code);)
        count++;
    stack->omitted = count - HD_MIN(count, HD_STACK_FRAMES);
    for (uint32_t i = 0; i < count && hd_python_next_in_traceback(reader, &traceback, &code); i++) {
        bool is_kept = i < HD_STACK_OUTER_FRAMES || i >= HD_STACK_OUTER_FRAMES + stack->omitted;
        hd_frame frame = is_kept ? hd_python_frame_of(reader, &code, false) : 0;
        if (frame)
            stack->frames[stack->depth++] = frame;
    }
    stack->fresh = true;
}

static void save(hd_python_reader *reader, hd_python_exception exception, hd_crash_kind kind)
{
    hd_python_code outermost;
    uint64_t rest = exception.traceback;
    if (!hd_python_next_in_traceback(reader, &rest, &outermost) ||
        !starts_script(reader, &outermost) || !hd_process_owns_segment())
        return;
    is_watching = false;
    /* That is the user's own way to end a job. */
    if (hd_python_is_a(reader, exception.value, "KeyboardInterrupt"))
        return;
    hd_script_end_record *record = hd_table_reach(&records, 0);
    if (!record)
        return;
    save_traceback(reader, exception.traceback, &record->stack);
    if (kind == HD_CRASH_SCRIPT_EXCEPTION) {
        char words[HD_PYTHON_FILE_BYTES];
        hd_string_builder text = hd_string_builder_start(words, sizeof words);
        hd_python_append_type(reader, exception.value, &text);
        record->exception = hd_process_text(words);
        text = hd_string_builder_start(words, sizeof words);
        hd_python_append_message(reader, exception.value, &text);
        record->message = hd_process_text(words);
    }
    record->epoch_ns = hd_os_epoch_ns();
    record->kind = kind;
    hd_process_sweep(); /* a worker's death may be the cause */
}

static HD_NOINLINE void search(hd_thread *self, hd_crash_kind kind, size_t stack_bytes)
{
    const uint64_t *words = __builtin_frame_address(0);
    /* A signal handler may have another stack. */
    if ((uintptr_t)words < self->stack.low || (uintptr_t)words >= self->stack.high)
        return;
    size_t count = HD_MIN(self->stack.high - (uintptr_t)words, stack_bytes) / sizeof *words;
    hd_python_look look;
    hd_python_reader *reader = hd_python_look_begin(&look, self, HD_PYTHON_INTERRUPTED);
    uint64_t state = hd_python_any_state(reader, self);
    if (!may_be_ending(reader, state))
        return;
    searches_left -= searches_left > 0;
    /* A word of the stack may point anywhere. */
    reader = hd_python_look_begin(&look, self, HD_PYTHON_CHANGING);
    hd_python_exception found;
    if (kind == HD_CRASH_SCRIPT_EXCEPTION
            ? hd_python_find_uncaught(reader, words, count, &found)
            : hd_python_find_exit(reader, state, words, count, &found))
        save(reader, found, kind);
    hd_python_look_end(&look);
}

static hd_thread *script_thread(void)
{
    hd_thread *self = hd_thread_self;
    return self && self->number == 0 && is_watching ? self : NULL;
}

/* Warnings from compiling the script may have used up the other searches. */
static bool starts_traceback(const void *data, size_t size)
{
    char start[sizeof TRACEBACK - 1];
    return size >= sizeof start && hd_peek_copy(start, (uintptr_t)data, sizeof start) &&
           memcmp(start, TRACEBACK, sizeof start) == 0;
}

void hd_script_end_at_error_output(const void *data, size_t size)
{
    if (script_thread() && (searches_left > 0 || starts_traceback(data, size)))
        search(hd_thread_self, HD_CRASH_SCRIPT_EXCEPTION, HOOK_STACK_BYTES);
}

void hd_script_end_at_flush(void)
{
    /* Only other ranks can be left waiting by an exit. */
    if (script_thread() && searches_left > 0 && hd_process_header()->ranks != 1 &&
        hd_process_header()->rank != HD_NO_RANK)
        search(hd_thread_self, HD_CRASH_SCRIPT_EXIT, EXIT_STACK_BYTES);
}
