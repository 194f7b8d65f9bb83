#include "inject/check/cuda/shared_runtime.h"

#include "core/format/cuda.h"
#include "inject/check/cuda/errors.h"
#include "inject/check/faults.h"
#include "inject/cuda/calls.h"
#include "inject/cuda/functions.h"
#include "inject/cuda/work.h"
#include "inject/interpose/linux/loader.h"
#include "inject/runtime/process.h"
#include "inject/sample/path.h"
#include "inject/threads/registry.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* The runtime takes no floating-point arguments, and at most 8 words on the stack, so one signature
 * passes on the arguments of all its functions but one, which takes a whole frame by value. */
#define TAKES_MORE "cudaEGLStreamProducerPresentFrame"
#define PARAMETERS                                                                             \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, \
        uintptr_t h, uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l, uintptr_t m, uintptr_t n
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n
typedef int runtime_function(PARAMETERS);

#define SLOTS 256

static struct {
    runtime_function *target;
    const char *symbol;
} slots[SLOTS];
static unsigned slot_count;

static const char *(*error_name)(int), *(*error_meaning)(int);
static int (*driver_version)(int *);
static int runtime_major;

static uint64_t calls_seen(void)
{
    const hd_cuda_caller *caller = hd_cuda_caller_of(hd_thread_self);
    return caller ? caller->call_count : 0;
}

HD_NOINLINE static void report(const char *symbol, int result)
{
    hd_cuda_function function = hd_cuda_describe(symbol);
    if (!hd_cuda_is_fault(function.name, result))
        return;
    char advice[256];
    hd_string_builder text = hd_string_builder_start(advice, sizeof advice);
    int driver = 0;
    if (result == HD_CUDA_INSUFFICIENT_DRIVER && driver_version(&driver) == 0)
        hd_cuda_spell_unfit_driver(&text, driver, runtime_major);
    hd_node_id path = hd_tree_child(hd_process_tree(), hd_path_here(hd_thread_self),
                                    hd_process_named_frame(HD_FRAME_GPU_CALL, function.name));
    hd_cuda_report(&(hd_cuda_failure){.function = function.name,
                                      .result = result,
                                      .name = error_name(result),
                                      .meaning = error_meaning(result),
                                      .advice = text.length ? advice : NULL,
                                      .path = path});
}

HD_NOINLINE static int forward(PARAMETERS, unsigned slot)
{
    uint64_t seen_before = calls_seen();
    int result = slots[slot].target(ARGUMENTS);
    if (!hd_thread_self || !hd_check_on(HD_CHECK_CUDA) || calls_seen() != seen_before)
        return result;
    int kept_errno = errno;
    hd_cuda_note_checked_call();
    if (result != 0)
        report(slots[slot].symbol, result);
    errno = kept_errno;
    return result;
}

/* clang-format off */
#define SIXTEEN(X, high) \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7) \
    X(high##8) X(high##9) X(high##a) X(high##b) X(high##c) X(high##d) X(high##e) X(high##f)
#define EACH_SLOT(X) \
    SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3) \
    SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) SIXTEEN(X, 0x6) SIXTEEN(X, 0x7) \
    SIXTEEN(X, 0x8) SIXTEEN(X, 0x9) SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) \
    SIXTEEN(X, 0xc) SIXTEEN(X, 0xd) SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)
#define DEFINE_ENTRY(slot) static int enter_##slot(PARAMETERS) { return forward(ARGUMENTS, slot); }
#define LIST_ENTRY(slot) enter_##slot,
EACH_SLOT(DEFINE_ENTRY)
static runtime_function *const entries[SLOTS] = {EACH_SLOT(LIST_ENTRY)};
/* clang-format on */

static const hd_module *runtime;

/* 0 unless the program would reach the runtime's own function by this name. */
static uintptr_t find(const char *symbol)
{
    uintptr_t address = (uintptr_t)dlsym(RTLD_NEXT, symbol);
    return address >= runtime->start && address < runtime->end ? address : 0;
}

static bool returns_error(const hd_elf_reference *reference)
{
    const char *symbol = reference->name;
    if (strncmp(symbol, "cuda", 4) != 0)
        return strncmp(symbol, "__cudaLaunchKernel", 18) == 0;
    return strncmp(symbol, "cudaGetError", 12) != 0 && strcmp(symbol, "cudaCreateChannelDesc") != 0;
}

static void redirect(const hd_elf_reference *reference)
{
    const char *symbol = reference->name;
    uintptr_t target = strcmp(symbol, TAKES_MORE) != 0 ? find(symbol) : 0;
    if (!target || (!reference->is_call && *reference->word != target))
        return;
    unsigned slot = 0;
    while (slot < slot_count && (uintptr_t)slots[slot].target != target)
        slot++;
    if (slot == SLOTS) {
        HD_NOTICE("the program uses more than 256 functions of CUDA's runtime.\n"
                  "The errors of the rest are seen only once the driver has started.");
        return;
    }
    slots[slot].target = (runtime_function *)target;
    slots[slot].symbol = symbol;
    slot_count += slot == slot_count;
    hd_loader_rebind(reference, (uintptr_t)entries[slot]);
}

static const hd_module *only_runtime(void)
{
    const hd_module *module, *found = NULL;
    for (uint32_t id = 1; (module = hd_module_by_id(id)); id++) {
        if (module->code_class != HD_CLASS_GPU_RUNTIME)
            continue;
        if (found)
            return NULL;
        found = module;
    }
    return found;
}

bool hd_cuda_watch_shared_runtime(void)
{
    runtime = only_runtime();
    if (!runtime)
        return false;
    const char *version = strstr(hd_file_name(runtime->path), ".so.");
    version = version ? version + strlen(".so.") : "";
    runtime_major = (int)hd_read_number(&version, 10);
    error_name = (__typeof__(error_name))find("cudaGetErrorName");
    error_meaning = (__typeof__(error_meaning))find("cudaGetErrorString");
    driver_version = (__typeof__(driver_version))find("cudaDriverGetVersion");
    hd_reference_search search = {.filter = {.includes_calls = true, .is_wanted = returns_error}};
    while (error_name && error_meaning && driver_version && hd_loader_next_reference(&search))
        redirect(&search.found);
    dlerror();
    return slot_count > 0;
}
