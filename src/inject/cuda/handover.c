#include "inject/cuda/handover.h"

#include "core/base/attributes.h"
#include "core/format/cuda.h"
#include "core/os/clock.h"
#include "core/unwind/modules.h"
#include "inject/cuda/frames.h"
#include "inject/interpose/linux/definitions.h"
#include "inject/interpose/linux/probing.h"
#include "inject/runtime/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#define CUPTI_ERROR_NOT_INITIALIZED 15
/* A waiter may hold the loader's lock, which the thread that is attaching can need. */
#define PATIENCE_NS (5 * HD_SECOND)

/* Each takes at most four integers or pointers, and returns a result. */
#define FIRST_STEPS(X)                        \
    X(cuptiSubscribe)                         \
    X(cuptiSubscribe_v2)                      \
    X(cuptiActivityEnable)                    \
    X(cuptiActivityEnableAndDump)             \
    X(cuptiActivityEnableContext)             \
    X(cuptiActivityRegisterCallbacks)         \
    X(cuptiActivityRegisterTimestampCallback) \
    X(cuptiProfilerInitialize)                \
    X(cuptiFinalize)
#define PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d
typedef int first_step(PARAMETERS);

static void (*_Atomic release)(void);
static atomic_bool is_wanted, is_held;

static void let_go_if_settled(void)
{
    void (*let_go)(void) = atomic_exchange(&release, NULL);
    if (let_go) {
        let_go();
        is_held = false;
    }
}

bool hd_cupti_claim(void)
{
    is_held = true;
    if (is_wanted)
        is_held = false;
    return is_held;
}

void hd_cupti_settle(void (*let_go)(void))
{
    release = let_go;
    if (!let_go)
        is_held = false;
    if (is_wanted)
        let_go_if_settled();
}

static bool is_programs_code(uintptr_t address)
{
    const hd_module *module = hd_module_find(address);
    return !hd_cuda_is_driver_code(address) &&
           !(module && strcmp(hd_file_name(module->path), HD_CUDA_BRIDGE_NAME) == 0);
}

static void make_way_for(uintptr_t caller)
{
    if (!hd_process_is_measured() || !is_programs_code(caller))
        return;
    is_wanted = true;
    for (uint64_t deadline_ns = hd_os_now_ns() + PATIENCE_NS;
         is_held && hd_os_now_ns() < deadline_ns; sched_yield())
        let_go_if_settled();
}

static void *watch_lookup(const hd_dlsym_question *question)
{
#define NAME(name) #name,
    static const char *const names[] = {FIRST_STEPS(NAME)};
    /* What the global scope gives is one of the functions below, or nothing. */
    if (question->handle == RTLD_DEFAULT || question->handle == RTLD_NEXT)
        return NULL;
    for (size_t i = 0; i < HD_COUNT(names); i++) {
        if (strcmp(question->name, names[i]) == 0 && hd_definition_in(names[i], question->handle))
            make_way_for((uintptr_t)question->caller);
    }
    return NULL;
}

void hd_cupti_watch_lookups(void)
{
    static hd_dlsym_answerer answerer = {.answer = watch_lookup};
    hd_dlsym_add_answerer(&answerer);
}

static int pass_on(PARAMETERS, const char *name, uintptr_t caller)
{
    int kept_errno = errno;
    make_way_for(caller);
    first_step *real = (first_step *)(uintptr_t)hd_definition_for(name, caller, NULL);
    errno = kept_errno;
    return real ? real(a, b, c, d) : CUPTI_ERROR_NOT_INITIALIZED;
}

#define DEFINE(name)                                                               \
    HD_EXPORT first_step name;                                                     \
    int name(PARAMETERS)                                                           \
    {                                                                              \
        return pass_on(a, b, c, d, #name, (uintptr_t)__builtin_return_address(0)); \
    }
FIRST_STEPS(DEFINE)
