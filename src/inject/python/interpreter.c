/* Signal-safe. */
#include "inject/python/interpreter.h"

#include "core/base/string_builder.h"
#include "core/os/file.h"
#include "core/os/linux/elf_image.h"
#include "core/os/linux/syscall.h"
#include "core/unwind/module_table.h"
#include "inject/runtime/process.h"

#include <string.h>
#include <sys/auxv.h>

#define LASTING_PAGES 512

typedef struct {
    _Atomic uint64_t state;
    uintptr_t pages[LASTING_PAGES];
} python_thread;

const hd_python *_Atomic hd_own_python;
const void *_Atomic hd_gil_condition;

static hd_storage_key key = {.size = sizeof(python_thread)};
static _Atomic uint32_t modules_examined;
static _Atomic bool is_examining;

static bool read_copied(hd_python_reader *reader, uint64_t address, void *copy, size_t size)
{
    int file = ((hd_python_look *)reader)->file;
    return file < 0 ? hd_peek_copy(copy, address, size)
                    : HD_SYSCALL(pread64, file, copy, size, address) == (long)size;
}

static bool read_nothing(__attribute__((unused)) hd_python_reader *reader,
                         __attribute__((unused)) uint64_t address,
                         __attribute__((unused)) void *copy, __attribute__((unused)) size_t size)
{
    return false;
}

static bool read_checked(hd_python_reader *reader, uint64_t address, void *copy, size_t size)
{
    const hd_python_look *look = (hd_python_look *)reader;
    uintptr_t page = address / HD_PEEK_PAGE, last = (address + HD_MAX(size, 1) - 1) / HD_PEEK_PAGE;
    if (page == 0 || last < page)
        return false;
    for (; page <= last; page++) {
        uintptr_t *known = &look->pages[page & (look->page_count - 1)];
        if (*known != page && !hd_peek_readable(page * HD_PEEK_PAGE))
            return false;
        *known = page;
    }
    if (size == sizeof(uint64_t))
        memcpy(copy, (const void *)address, sizeof(uint64_t));
    else
        memcpy(copy, (const void *)address, size);
    return true;
}

hd_python_reader *hd_python_look_begin(hd_python_look *look, hd_thread *thread,
                                       hd_python_access access)
{
    python_thread *own = access == HD_PYTHON_CALLING ? hd_thread_storage(thread, &key) : NULL;
    look->reader = (hd_python_reader){hd_own_python, read_checked};
    look->file = -1;
    look->pages = own ? own->pages : look->own_pages;
    look->page_count = own ? LASTING_PAGES : HD_PYTHON_PAGES;
    if (!own)
        memset(look->own_pages, 0, sizeof look->own_pages);
    if (access != HD_PYTHON_CHANGING)
        return &look->reader;
    /* Containers filter system calls, and the kernel's copy may be among those that they punish. */
    bool can_copy = hd_peek_copy_is_atomic();
    if (!can_copy)
        look->file = hd_file_open("/proc/thread-self/mem", HD_FILE_READ);
    look->reader.read = can_copy || look->file >= 0 ? read_copied : read_nothing;
    return &look->reader;
}

void hd_python_look_end(hd_python_look *look)
{
    if (look->file >= 0)
        hd_file_close(look->file);
}

static const hd_module *executable(void)
{
    return hd_module_find(getauxval(AT_ENTRY));
}

bool hd_python_runs_script(void)
{
    const hd_module *program = hd_own_python ? executable() : NULL;
    return program && program->code_class == HD_CLASS_INTERPRETER;
}

/* The executable comes first, since it may hold the copy of a variable that is really used. */
static hd_address_range look_up(const char *name, void *holds)
{
    hd_address_range found = hd_elf_definition(((hd_module_hold *)holds)[0].image, name);
    return found.start ? found : hd_elf_definition(((hd_module_hold *)holds)[1].image, name);
}

static void tell_unreadable(const hd_module *module, const char *why)
{
    const char *advice = HD_PYTHON_UNREADABLE;
    HD_NOTICE(hd_file_name(module->path), " is ", why, advice);
}

static void describe(const hd_module *module, hd_module_hold holds[2])
{
    static hd_python python;
    hd_python_look look;
    hd_python_reader *reader = hd_python_look_begin(&look, NULL, HD_PYTHON_INTERRUPTED);
    hd_python_support support = hd_python_describe(reader, look_up, holds, &python);
    python.code = (hd_address_range){module->start, module->end};
    if (support == HD_PYTHON_READABLE)
        hd_own_python = &python;
    else
        tell_unreadable(module, hd_python_support_words(support));
}

/* False if the module cannot be read just now. */
static bool examine(const hd_module *module, const hd_module *program)
{
    if (hd_library_is(hd_file_name(module->path), "libpypy*"))
        tell_unreadable(module, "PyPy");
    if (module != program && module->code_class != HD_CLASS_INTERPRETER)
        return true;
    hd_module_hold holds[2];
    if (hd_module_hold_take(&holds[0], program->start, true) != HD_HOLD_TAKEN)
        return true;
    hd_hold_result result = hd_module_hold_take(&holds[1], module->start, module == program);
    if (result == HD_HOLD_TAKEN) {
        if (hd_elf_defines(holds[1].image, HD_PYTHON_SYMBOL))
            describe(module, holds);
        hd_module_hold_release(&holds[1]);
    }
    hd_module_hold_release(&holds[0]);
    return result != HD_HOLD_REFUSED;
}

const hd_python *hd_python_find(void)
{
    if (hd_own_python || !hd_module_by_id(modules_examined + 1) ||
        atomic_exchange(&is_examining, true))
        return hd_own_python;
    const hd_module *program = executable(), *module;
    while (program && !hd_own_python && (module = hd_module_by_id(modules_examined + 1)) &&
           examine(module, program))
        modules_examined++;
    is_examining = false;
    return hd_own_python;
}

static bool is_threads(hd_python_reader *reader, uint64_t state, const hd_thread *thread)
{
    return state && hd_python_word(reader, state, reader->python->at.thread_id) == thread->handle;
}

uint64_t hd_python_known_state(hd_python_reader *reader, hd_thread *thread)
{
    const hd_python *python = reader->python;
    const python_thread *own = hd_thread_storage_if_any(thread, &key);
    uint64_t state = own ? own->state : 0;
    uint64_t interpreter =
        state ? hd_python_word(reader, python->runtime.start, python->at.first_interpreter) : 0;
    if (!interpreter)
        return 0;
    /* Any other state may have been freed, and its page given back, since it was last read. */
    bool is_alive = hd_address_range_holds(python->runtime, state, 1) ||
                    state == hd_python_word(reader, interpreter, python->at.first_thread);
    return (is_alive || hd_peek_readable(state + python->at.thread_id)) &&
                   is_threads(reader, state, thread)
               ? state
               : 0;
}

void hd_python_forget_state(hd_thread *thread)
{
    python_thread *own = hd_thread_storage_if_any(thread, &key);
    if (!own)
        return;
    own->state = 0;
    memset(own->pages, 0, sizeof own->pages);
}

/* Other threads add and free their states at any time. */
static uint32_t search(hd_thread *thread, bool must_run, uint64_t states[HD_PYTHON_STATES_MAX])
{
    hd_python_look look;
    hd_python_reader *reader = hd_python_look_begin(&look, thread, HD_PYTHON_CHANGING);
    uint32_t count = 0;
    for (hd_python_threads all = {0};
         count < HD_PYTHON_STATES_MAX && hd_python_next_thread(reader, &all);) {
        if (is_threads(reader, all.state, thread) &&
            (!must_run || hd_python_thread_runs(reader, all.state)))
            states[count++] = all.state;
    }
    hd_python_look_end(&look);
    return count;
}

uint32_t hd_python_states_of(hd_python_reader *reader, hd_thread *thread,
                             uint64_t states[HD_PYTHON_STATES_MAX])
{
    const hd_python *python = reader->python;
    uint64_t newest = hd_python_word(reader, python->runtime.start, python->at.first_interpreter);
    if (!newest)
        return 0;
    states[0] = hd_python_known_state(reader, thread);
    /* A freed state may still name the thread, but leads to no frame. */
    if (states[0] && !hd_python_word(reader, newest, python->at.next_interpreter) &&
        hd_python_first_step(reader, states[0]) == HD_PYTHON_FRAME)
        return 1;
    uint32_t count = search(thread, true, states);
    python_thread *own = count ? hd_thread_storage(thread, &key) : NULL;
    if (own)
        own->state = states[0];
    return count;
}

uint64_t hd_python_any_state(hd_python_reader *reader, hd_thread *thread)
{
    uint64_t states[HD_PYTHON_STATES_MAX], known = hd_python_known_state(reader, thread);
    uint32_t count = known ? 0 : search(thread, false, states);
    /* A state that waits for a new thread has the id of the thread that made it. */
    return count ? states[count - 1] : known;
}

bool hd_python_holds_gil(hd_thread *thread)
{
    uintptr_t condition = (uintptr_t)hd_gil_condition;
    const python_thread *own = condition ? hd_thread_storage_if_any(thread, &key) : NULL;
    /* A library that holds the interpreter may have been closed since. */
    return own && own->state && hd_peek_equals(condition - HD_GIL_LOCKED_BEFORE, 1) &&
           hd_peek_equals(condition - HD_GIL_HOLDER_BEFORE, (uint32_t)own->state);
}
