/* The agent of oneTBB: wraps the functions that take a task or wait for some. */
#include "core/base/classifier.h"
#include "inject/threads/activity.h"
#include "inject/threads/binding.h"
#include "inject/threads/registry.h"
#include "inject/threads/tbb/proxy.h"

#include <dlfcn.h>

/* TBB_runtime_interface_version() is this many thousands in oneTBB, whose tasks all look alike. */
#define KNOWN_INTERFACE 12

#define R1 "_ZN3tbb6detail2r1"
#define TASK "ERNS0_2d14taskE"
#define CONTEXT "RNS2_18task_group_contextE"
#define SYMBOL_spawn R1 "5spawn" TASK CONTEXT
#define SYMBOL_spawn_to R1 "5spawn" TASK CONTEXT "t"
#define SYMBOL_submit R1 "6submit" TASK CONTEXT "PNS1_5arenaEm"
#define SYMBOL_enqueue R1 "7enqueue" TASK "PNS2_15task_arena_baseE"
#define SYMBOL_enqueue_in R1 "7enqueue" TASK CONTEXT "PNS2_15task_arena_baseE"
#define SYMBOL_execute_and_wait R1 "16execute_and_wait" TASK CONTEXT "RNS2_12wait_contextES6_"
#define SYMBOL_wait_for R1 "4waitERNS0_2d112wait_contextE" CONTEXT
#define SYMBOL_current_task R1 "16current_task_ptrEv"

#define FUNCTIONS(X) \
    X(spawn)         \
    X(spawn_to) X(submit) X(enqueue) X(enqueue_in) X(execute_and_wait) X(wait_for) X(current_task)

enum {
#define ID(name) ID_##name,
    FUNCTIONS(ID)
#undef ID
};

static const char *const names[] = {
#define SYMBOL(name) SYMBOL_##name,
    FUNCTIONS(SYMBOL)
#undef SYMBOL
        NULL};

static bool is_tbb(const char *file_name)
{
    return hd_library_is(file_name, "libtbb") || hd_library_is(file_name, "libtbb_debug");
}

static bool is_known(void *version_function)
{
    return version_function &&
           ((int (*)(void))(uintptr_t)version_function)() / 1000 == KNOWN_INTERFACE;
}

static bool can_follow(const char *file_name, void *library)
{
    return is_tbb(file_name) && is_known(dlsym(library, "TBB_runtime_interface_version"));
}

static const char *const stems[] = {"libtbb", "libtbb_debug", NULL};
static hd_runtime runtime = {.names = names, .stems = stems, .can_follow = can_follow};

/* The copy that this thread used last. */
static _Thread_local const hd_binding *latest;

static const hd_binding *bind(void *caller)
{
    return latest = hd_bind(&runtime, (uintptr_t)caller, latest);
}

#define WRAPPER(name, ...)                                            \
    HD_EXPORT void hd_tbb_##name(__VA_ARGS__) __asm__(SYMBOL_##name); \
    void hd_tbb_##name(__VA_ARGS__)
#define BIND_CALLER bind(__builtin_return_address(0))
#define REAL(name) ((__typeof__(hd_tbb_##name) *)tbb->functions[ID_##name])

static hd_tbb_task *stand_in(const hd_binding *tbb, hd_tbb_task *task, const void *context)
{
    return tbb->is_followed ? hd_tbb_proxy(task, context) : task;
}

WRAPPER(spawn, hd_tbb_task *task, void *context)
{
    const hd_binding *tbb = BIND_CALLER;
    REAL(spawn)(stand_in(tbb, task, context), context);
}

WRAPPER(spawn_to, hd_tbb_task *task, void *context, unsigned short slot)
{
    const hd_binding *tbb = BIND_CALLER;
    REAL(spawn_to)(stand_in(tbb, task, context), context, slot);
}

WRAPPER(submit, hd_tbb_task *task, void *context, void *arena, uintptr_t is_critical)
{
    const hd_binding *tbb = BIND_CALLER;
    REAL(submit)(stand_in(tbb, task, context), context, arena, is_critical);
}

WRAPPER(enqueue, hd_tbb_task *task, void *arena)
{
    const hd_binding *tbb = BIND_CALLER;
    REAL(enqueue)(stand_in(tbb, task, NULL), arena);
}

WRAPPER(enqueue_in, hd_tbb_task *task, void *context, void *arena)
{
    const hd_binding *tbb = BIND_CALLER;
    REAL(enqueue_in)(stand_in(tbb, task, context), context, arena);
}

static void begin_wait(hd_scope_mark *mark, const hd_binding *tbb)
{
    mark->depth = HD_SCOPES_MAX;
    if (tbb->is_followed)
        hd_scope_enter(mark, (hd_scope){.stance = HD_WAITS_FOR_TEAM});
}

WRAPPER(execute_and_wait, hd_tbb_task *task, void *context, void *awaited, void *wait_context)
{
    const hd_binding *tbb = BIND_CALLER;
    task = stand_in(tbb, task, context);
    hd_scope_mark mark;
    begin_wait(&mark, tbb);
    REAL(execute_and_wait)(task, context, awaited, wait_context);
    hd_scope_leave(&mark);
}

WRAPPER(wait_for, void *awaited, void *context)
{
    const hd_binding *tbb = BIND_CALLER;
    hd_scope_mark mark;
    begin_wait(&mark, tbb);
    REAL(wait_for)(awaited, context);
    hd_scope_leave(&mark);
}

/* Since oneTBB 2022.3, inline code casts this task to a class of its own. */
HD_EXPORT hd_tbb_task *hd_tbb_current_task(void) __asm__(SYMBOL_current_task);
hd_tbb_task *hd_tbb_current_task(void)
{
    const hd_binding *tbb = BIND_CALLER;
    return hd_tbb_real_task(REAL(current_task)());
}

static bool module_loaded(const heddle_module *module)
{
    return is_tbb(module->name);
}

/* Workers start workers, and must not wait for the loader: so only a program's thread asks it. */
static const char *obstacle(const heddle_module *module)
{
    bool asked_before = hd_activity_self && hd_activity_self->is_worker;
    if (asked_before || (latest && latest->is_followed) ||
        is_known(hd_library_symbol(module->path, "TBB_runtime_interface_version")))
        return NULL;
    return "heddle does not know this version of TBB.\nIt follows oneTBB, which is libtbb.so.12.";
}

const heddle_agent hd_agent_tbb = {.version = HEDDLE_AGENT_VERSION,
                                   .name = "oneTBB",
                                   .module_loaded = module_loaded,
                                   .obstacle = obstacle};
