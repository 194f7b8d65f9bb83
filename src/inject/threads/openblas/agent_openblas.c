/* The agent of OpenBLAS's own pool of threads. Signal-safe. */
#include "inject/threads/openblas/openblas.h"

#include "core/base/string_builder.h"
#include "core/unwind/fde.h"
#include "core/unwind/module_table.h"
#include "inject/threads/runs.h"

/* Python's packages each bring one. */
#define COPIES_MAX 8

typedef struct {
    const hd_module *_Atomic module;
    struct {
        _Atomic uintptr_t start, end; /* as the file numbers them */
    } functions[HD_BLAS_ROLES];
} copy;

static copy copies[COPIES_MAX];
static hd_storage_key key = {.size = sizeof(hd_blas_request)};

hd_blas_request *hd_blas_request_of(hd_thread *thread)
{
    return hd_thread_storage_if_any(thread, &key);
}

hd_blas_request *hd_blas_provide_request(hd_thread *thread)
{
    return hd_thread_storage(thread, &key);
}

static copy *copy_for(const hd_module *module)
{
    for (copy *each = copies; each < copies + COPIES_MAX; each++) {
        const hd_module *known = NULL;
        if (atomic_compare_exchange_strong(&each->module, &known, module) || known == module)
            return each;
    }
    return NULL;
}

void hd_blas_learn(hd_blas_role role, uintptr_t entry)
{
    const hd_module *module = hd_blas_role_at(entry) == role ? NULL : hd_module_find(entry);
    copy *own =
        module && hd_library_is_openblas(hd_file_name(module->path)) ? copy_for(module) : NULL;
    hd_module_hold hold;
    if (!own || hd_module_hold_take(&hold, entry, true) != HD_HOLD_TAKEN)
        return;
    hd_fde fde;
    if (hd_fde_find(&fde, hold.image, entry)) {
        own->functions[role].start = fde.function.start - module->bias;
        own->functions[role].end = fde.function.end - module->bias;
    }
    hd_module_hold_release(&hold);
}

hd_blas_role hd_blas_role_at(uintptr_t address)
{
    for (const copy *each = copies; each < copies + COPIES_MAX && each->module; each++) {
        uintptr_t offset = address - each->module->bias;
        for (hd_blas_role role = 0; role < HD_BLAS_ROLES; role++) {
            if (offset < each->functions[role].end && offset >= each->functions[role].start)
                return role;
        }
    }
    return HD_BLAS_ROLES;
}

static bool module_loaded(const heddle_module *module)
{
    return hd_library_is_openblas(module->name);
}

static bool owns(uintptr_t address)
{
    return hd_blas_role_at(address) != HD_BLAS_ROLES;
}

static hd_blas_role role_of(const heddle_run *run, int index)
{
    heddle_frame frame;
    return hd_run_step(run, index, &frame) ? hd_blas_role_at(frame.address) : HD_BLAS_ROLES;
}

static heddle_state state(const heddle_run *run)
{
    hd_blas_role role = role_of(run, (int)run->length - 1);
    return run->asleep || role == HD_BLAS_SERVER || role == HD_BLAS_WAIT ? HEDDLE_IDLE
                                                                         : HEDDLE_SCHEDULING;
}

/* 0 unless all calls that have jobs in a pool are made from one place. */
static heddle_origin only_request(void)
{
    heddle_origin found = 0;
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        const hd_blas_request *request = thread ? hd_blas_request_of(thread) : NULL;
        heddle_origin origin = request ? request->origin : 0;
        if (origin && found && origin != found)
            return 0;
        found = origin ? origin : found;
    }
    return found;
}

static bool map(const heddle_run *run, heddle_mapping *mapping)
{
    hd_blas_role role = role_of(run, 0);
    heddle_frame job;
    if (role == HD_BLAS_SERVER && hd_run_step(run, (int)run->length, &job)) {
        mapping->origin = only_request();
        return mapping->origin != 0;
    }
    const hd_blas_request *request = hd_blas_request_of(run->thread);
    if (role == HD_BLAS_RUN && request && request->run)
        mapping->origin = request->origin;
    return true;
}

const heddle_agent hd_agent_openblas = {.version = HEDDLE_AGENT_VERSION,
                                        .name = "OpenBLAS",
                                        .module_loaded = module_loaded,
                                        .owns = owns,
                                        .state = state,
                                        .map = map};
