#include "inject/mpi/state/requests.h"

#include "core/memory/map.h"
#include "core/memory/pool.h"
#include "inject/mpi/entry/adapter.h"
#include "inject/runtime/thread.h"

#include <string.h>

#define FOLLOWERS_MAX 32
#define TWINS_SEARCHED 32
#define CACHE_BITS 8
#define HANDLES_ON_STACK 16
/* MPI reuses its handles, so this many stay in the map without a request. */
#define HANDLES_KEPT 4096

_Atomic size_t hd_mpi_requests_held;
_Atomic uint64_t hd_mpi_requests_serial;

static const hd_mpi_follower *followers[FOLLOWERS_MAX];
static uint32_t follower_count;
static size_t request_size = sizeof(hd_mpi_request);
static hd_mpi_twins twins;
static bool tells_starting;

static heddle_spinlock lock;
static hd_map newest = HD_MAP_OF(hd_mpi_request *); /* by handle */
static hd_pool pool;

/* Where in the map some handles lie, until the map next moves its values. The profile looks each
 * request up two or three times, on the path of short messages. */
static struct {
    heddle_mpi_handle handle;
    hd_mpi_request **first;
    uint64_t map_version;
} cached[1 << CACHE_BITS];
static uint64_t map_version = 1;

void hd_mpi_follow_requests(hd_mpi_follower *follower)
{
    follower->bit = 1U << follower_count;
    follower->offset = (uint32_t)request_size;
    request_size += (follower->data_size + sizeof(uint64_t) - 1) & -sizeof(uint64_t);
    twins = HD_MAX(twins, follower->twins);
    tells_starting |= follower->hooks[HD_REQUEST_STARTING] != NULL;
    followers[follower_count++] = follower;
}

bool hd_mpi_requests_have_one_follower(void)
{
    return follower_count == 1;
}

void hd_mpi_requests_each(const hd_mpi_follower *follower,
                          void (*visit)(const void *data, void *context), void *context)
{
    if (!hd_spin_try(&lock))
        return;
    uint32_t cursor = 0;
    uint64_t handle;
    for (hd_mpi_request *const *first; (first = hd_map_next(&newest, &cursor, &handle));) {
        for (const hd_mpi_request *request = *first; request; request = request->older) {
            if (request->followers & follower->bit)
                visit(hd_mpi_request_data(follower, request), context);
        }
    }
    hd_spin_release(&lock);
}

static inline void tell(uint32_t told, hd_mpi_request_event_kind kind,
                        const hd_mpi_request_event *event)
{
    for (; told; told &= told - 1) {
        const hd_mpi_follower *follower = followers[__builtin_ctz(told)];
        if (follower->hooks[kind])
            follower->hooks[kind](event, hd_mpi_request_data(follower, event->request));
    }
}

static uint64_t serial_now(void)
{
    return atomic_load_explicit(&hd_mpi_requests_serial, memory_order_relaxed);
}

static size_t count_now(void)
{
    return atomic_load_explicit(&hd_mpi_requests_held, memory_order_relaxed);
}

/* The head of the handle's list, or NULL. For this and the next, the caller holds the lock. */
static inline hd_mpi_request **list_of(heddle_mpi_handle handle)
{
    __typeof__(*cached) *entry = &cached[handle * 0x9e3779b97f4a7c15ULL >> (64 - CACHE_BITS)];
    if (HD_UNLIKELY(entry->handle != handle || entry->map_version != map_version))
        *entry = (__typeof__(*cached)){handle, hd_map_find(&newest, handle), map_version};
    return entry->first;
}

static inline hd_mpi_request *find(heddle_mpi_handle handle)
{
    hd_mpi_request **first = list_of(handle);
    return first ? *first : NULL;
}

static inline hd_mpi_request *lock_and_find(heddle_mpi_handle handle)
{
    hd_mpi_acquire(&lock);
    hd_mpi_request *request = find(handle);
    hd_mpi_release(&lock);
    return request;
}

/* Among the twins from `first` on, the link to the one that was stored in the call's variables. Of
 * several variables, only those count that the call has set to null. Failing that, the link to the
 * thread's own newest twin. */
static HD_NOINLINE hd_mpi_request **choose_twin(hd_mpi_request **first, const heddle_mpi_call *call,
                                                int count)
{
    uintptr_t variables = heddle_mpi_arg(call, HEDDLE_MPI_ARG_REQUEST);
    hd_mpi_request **link = first, **own = NULL;
    for (int i = 0; i < TWINS_SEARCHED && *link && (*link)->may_be_twin; i++) {
        uintptr_t variable = (*link)->variable;
        if (variable - variables < count * hd_mpi.handle_size &&
            (count == 1 ||
             heddle_mpi_handle_at(&hd_mpi, (const void *)variable, 0) == hd_mpi.REQUEST_NULL))
            return link;
        if (!own && (*link)->thread == hd_thread_self)
            own = link;
        link = &(*link)->older;
    }
    return own ? own : first;
}

const hd_mpi_request *hd_mpi_request_attach(const hd_mpi_follower *follower,
                                            const heddle_mpi_call *call, const void *data)
{
    hd_mpi_acquire(&lock);
    hd_mpi_request *request = find(hd_mpi_pointed_handle(call, HEDDLE_MPI_ARG_REQUEST));
    if (request && request->older)
        request = *choose_twin(&request, call, 1);
    if (request && request->followers & follower->bit)
        request = NULL;
    if (request) {
        request->followers |= follower->bit;
        memcpy(hd_mpi_request_data(follower, request), data, follower->data_size);
    }
    hd_mpi_release(&lock);
    return request;
}

const hd_mpi_request *hd_mpi_request_find(const hd_mpi_follower *follower, heddle_mpi_handle handle,
                                          void *copy)
{
    hd_mpi_acquire(&lock);
    const hd_mpi_request *request = find(handle);
    request = request && request->followers & follower->bit ? request : NULL;
    if (request && copy)
        memcpy(copy, hd_mpi_request_data(follower, request), follower->data_size);
    hd_mpi_release(&lock);
    return request;
}

static inline void discard(hd_mpi_request *request, const hd_mpi_request_event *event)
{
    tell(request->followers, HD_REQUEST_ENDED, event);
    hd_mpi_acquire(&lock);
    hd_pool_give_as(&pool, request);
    hd_mpi_release(&lock);
}

/* A persistent request has a handle of its own, as has one whose status says what arrived. */
static bool may_be_twin(const heddle_mpi_call *call)
{
    const heddle_mpi_description *function = call->description;
    if (function->flags & HEDDLE_MPI_PERSISTENT)
        return false;
    return function->kind == HEDDLE_MPI_KIND_RECEIVE
               ? hd_mpi_is_proc_null(call, HEDDLE_MPI_ARG_SOURCE)
               : function->kind != HEDDLE_MPI_KIND_TRANSFER;
}

static HD_ALWAYS_INLINE hd_mpi_request *add_at(uintptr_t variable, const heddle_mpi_call *call,
                                               bool is_twin)
{
    heddle_mpi_handle handle = heddle_mpi_handle_at(&hd_mpi, (const void *)variable, 0);
    bool is_persistent = call && call->description->flags & HEDDLE_MPI_PERSISTENT;
    hd_mpi_acquire(&lock);
    hd_mpi_request **first = list_of(handle);
    if (!first && handle != hd_mpi.REQUEST_NULL) {
        first = hd_map_reach(&newest, handle);
        map_version++;
    }
    hd_mpi_request *fresh = first ? hd_pool_take_as(&pool, request_size) : NULL;
    hd_mpi_request *dropped = fresh ? *first : NULL;
    /* Another thread may have yet to report the end of the handle's last request. */
    if (dropped && (twins == HD_TWINS_ALL || (hd_mpi_concurrent && !dropped->may_be_twin)))
        dropped = NULL;
    if (fresh) {
        *fresh = (hd_mpi_request){.older = dropped ? dropped->older : *first,
                                  .variable = variable,
                                  .thread = hd_thread_self,
                                  .serial = serial_now() + 1,
                                  .is_persistent = is_persistent,
                                  .is_active = !is_persistent,
                                  .may_be_twin = is_twin};
        *first = fresh;
        atomic_store_explicit(&hd_mpi_requests_serial, fresh->serial, memory_order_relaxed);
        atomic_store_explicit(&hd_mpi_requests_held, count_now() + !dropped, memory_order_relaxed);
    }
    hd_mpi_release(&lock);
    if (dropped)
        discard(dropped, &(hd_mpi_request_event){call, handle, dropped, NULL});
    return fresh;
}

static HD_NOINLINE void add(uintptr_t variable, const heddle_mpi_call *call, bool is_twin)
{
    add_at(variable, call, is_twin);
}

void *hd_mpi_request_add_receive(const hd_mpi_follower *follower, uintptr_t variable)
{
    hd_mpi_request *request = add_at(variable, NULL, false);
    if (!request)
        return NULL;
    request->followers = follower->bit;
    return hd_mpi_request_data(follower, request);
}

/* A request that no tool follows may reuse a handle whose end another thread has yet to report.
 * Then the table must hold both, or the first to be reported would get the other's status. */
static void note_unwanted(uintptr_t variable, const heddle_mpi_call *call)
{
    if (count_now() && lock_and_find(heddle_mpi_handle_at(&hd_mpi, (const void *)variable, 0)))
        add(variable, call, false);
}

void hd_mpi_request_note_unwanted(uintptr_t variable)
{
    note_unwanted(variable, NULL);
}

static int on_unwanted(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    if (!hd_mpi_concurrent)
        return hd_mpi_jump_to_next(call);
    int error = heddle_mpi_next(call);
    if (!error)
        note_unwanted(heddle_mpi_arg(call, HEDDLE_MPI_ARG_REQUEST), call);
    return error;
}

static int on_new(heddle_mpi_call *call, void *state)
{
    bool is_twin = may_be_twin(call);
    if (is_twin && twins == HD_TWINS_NONE)
        return on_unwanted(call, state);
    int error = heddle_mpi_next(call);
    if (!error)
        add(heddle_mpi_arg(call, HEDDLE_MPI_ARG_REQUEST), call, is_twin);
    return error;
}

static inline void activate(const heddle_mpi_call *call, hd_mpi_request_event_kind kind)
{
    for (int i = 0, count = hd_mpi_request_count(call); i < count; i++) {
        heddle_mpi_handle handle = hd_mpi_request_at(call, i);
        hd_mpi_request *request = lock_and_find(handle);
        if (!request)
            continue;
        tell(request->followers, kind, &(hd_mpi_request_event){call, handle, request, NULL});
        request->is_cancelled &= request->is_active;
        request->is_active = true;
    }
}

static int on_start(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    if (tells_starting)
        activate(call, HD_REQUEST_STARTING);
    int error = heddle_mpi_next(call);
    if (!error)
        activate(call, HD_REQUEST_STARTED);
    return error;
}

static int on_cancel(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    hd_mpi_acquire(&lock);
    hd_mpi_request *request = hd_mpi_request_count(call) ? find(hd_mpi_request_at(call, 0)) : NULL;
    if (request)
        request->is_cancelled = true;
    hd_mpi_release(&lock);
    return heddle_mpi_next(call);
}

/* A call that may inspect, complete or end requests, as things stood before MPI saw the call. */
typedef struct {
    const heddle_mpi_call *call;
    hd_mpi_request_event_kind kind;
    int count;
    const heddle_mpi_handle *handles;
    uint64_t serial; /* A later request has merely reused a handle. */
} before_call;

/* Tells the followers what the call did to its request at `index`. */
static inline void report(const before_call *before, int index, const void *status)
{
    heddle_mpi_handle handle = before->handles[index];
    bool inspects = before->kind == HD_REQUEST_INSPECTED;
    hd_mpi_acquire(&lock);
    hd_mpi_request **first = list_of(handle), **link = first;
    while (link && *link && (*link)->serial > before->serial)
        link = &(*link)->older;
    if (!link || !*link) {
        hd_mpi_release(&lock);
        return;
    }
    if ((*link)->older && !inspects)
        link = choose_twin(link, before->call, before->count);
    hd_mpi_request *request = *link;
    uint32_t told = request->is_active && before->kind != HD_REQUEST_ENDED ? request->followers : 0;
    /* Open MPI frees a persistent request that fails. */
    bool ends =
        !inspects && (!request->is_persistent || hd_mpi_request_at(before->call, index) != handle);
    request->is_active &= before->kind != HD_REQUEST_COMPLETED;
    if (ends) {
        *link = request->older;
        atomic_store_explicit(&hd_mpi_requests_held, count_now() - 1, memory_order_relaxed);
    }
    if (!*first && newest.count > HANDLES_KEPT) {
        hd_map_remove(&newest, first);
        map_version++;
    }
    hd_mpi_release(&lock);

    hd_mpi_request_event event = {before->call, handle, request, status};
    tell(told, before->kind, &event);
    if (ends)
        discard(request, &event);
}

bool hd_mpi_request_complete(heddle_mpi_handle handle, uint64_t serial, const void *status)
{
    hd_mpi_acquire(&lock);
    hd_mpi_request **first = list_of(handle), *request = first ? *first : NULL;
    bool is_usual = request && !request->older && !request->is_persistent &&
                    request->serial <= serial && newest.count <= HANDLES_KEPT;
    if (is_usual) {
        *first = NULL;
        request->is_active = false;
        atomic_store_explicit(&hd_mpi_requests_held, count_now() - 1, memory_order_relaxed);
    }
    hd_mpi_release(&lock);
    if (!is_usual)
        return !request;
    hd_mpi_request_event event = {NULL, handle, request, status};
    tell(request->followers, HD_REQUEST_COMPLETED, &event);
    discard(request, &event);
    return true;
}

static int on_free(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    heddle_mpi_handle handle = hd_mpi_request_count(call) ? hd_mpi_request_at(call, 0) : 0;
    before_call before = {call, HD_REQUEST_ENDED, 1, &handle, serial_now()};
    int error = heddle_mpi_next(call);
    if (!error)
        report(&before, 0, NULL);
    return error;
}

/* The requests that a call has statuses for: `count` of them, at `indices` or else the first. */
typedef struct {
    int count;
    const int *indices;
} outcome;

static inline outcome outcome_of(const heddle_mpi_call *call, int requests)
{
    const heddle_mpi_args *args = &call->args;
    switch (call->function) {
    case HEDDLE_MPI_Waitany:
    case HEDDLE_MPI_Testany:
    case HEDDLE_MPI_Request_get_status_any:
        return (outcome){args->Waitany.index != NULL, args->Waitany.index};
    case HEDDLE_MPI_Waitsome:
    case HEDDLE_MPI_Testsome:
    case HEDDLE_MPI_Request_get_status_some:
        return (outcome){HD_MIN(*args->Waitsome.outcount, requests), args->Waitsome.indices};
    default:
        return (outcome){requests, NULL};
    }
}

bool hd_mpi_completed_any(const heddle_mpi_call *call)
{
    outcome done = outcome_of(call, 1);
    return !hd_mpi_found_nothing(call) && done.count > 0 && (!done.indices || *done.indices >= 0);
}

/* With `has_errors`, each status says whether its request failed or is still pending. */
static inline void report_statuses(const before_call *before, bool has_errors)
{
    const char *statuses = (const char *)heddle_mpi_arg(before->call, HEDDLE_MPI_ARG_STATUS);
    outcome done = outcome_of(before->call, before->count);
    for (int i = 0; i < done.count; i++) {
        int index = done.indices ? done.indices[i] : i;
        int error = has_errors ? heddle_mpi_envelope_at(&hd_mpi, statuses, i).error : 0;
        if (index >= 0 && index < before->count && error != hd_mpi.ERR_PENDING)
            report(before, index, error ? NULL : statuses + i * hd_mpi.status_size);
    }
}

/* A request that fails loses its handle, except a persistent receive whose message is too long. */
static HD_NOINLINE void report_failure(const before_call *before, int error_class)
{
    if (error_class == hd_mpi.ERR_IN_STATUS) {
        report_statuses(before, true);
        return;
    }
    bool is_truncated = before->count == 1 && error_class == hd_mpi.ERR_TRUNCATE;
    for (int i = 0; i < before->count; i++)
        if (is_truncated || before->handles[i] != hd_mpi_request_at(before->call, i))
            report(before, i, NULL);
}

void hd_mpi_requests_report(const heddle_mpi_call *call, const heddle_mpi_handle *handles,
                            uint64_t serial, int error)
{
    before_call before = {call, HD_REQUEST_COMPLETED, hd_mpi_request_count(call), handles, serial};
    if (error)
        report_failure(&before, hd_mpi_error_class(error));
    else
        report_statuses(&before, false);
}

/* Supplies the statuses that the program ignores. */
static HD_NOINLINE __attribute__((flatten)) int pass_and_report(heddle_mpi_call *call)
{
    enum {
        WORDS_EACH = 1 + sizeof(heddle_mpi_status) / sizeof(heddle_mpi_handle)
    };
    heddle_mpi_handle on_stack[HANDLES_ON_STACK * WORDS_EACH], *handles = on_stack;
    int count = hd_mpi_request_count(call);
    if (count > HANDLES_ON_STACK) {
        /* A loop that polls should not pay for zeroes. */
        size_t bytes = count * sizeof *handles * WORDS_EACH;
        handles = hd_own_pool ? hd_pool_take_as(hd_own_pool, bytes) : hd_pool_take(bytes);
    }
    if (!count || !handles)
        return heddle_mpi_next(call);
    if (call->function == HEDDLE_MPI_Request_get_status)
        *handles = call->args.Request_get_status.request;
    else
        for (int i = 0; i < count; i++)
            handles[i] = hd_mpi_request_at(call, i);
    bool completes = hd_mpi_completes_requests(call->description);
    before_call before = {call, completes ? HD_REQUEST_COMPLETED : HD_REQUEST_INSPECTED, count,
                          handles, serial_now()};

    heddle_mpi_status *spare = (heddle_mpi_status *)(handles + count);
    hd_mpi_want_status(call, spare);
    int error = heddle_mpi_next(call);
    if (!error && !hd_mpi_found_nothing(call))
        report_statuses(&before, false);
    else if (error && completes)
        report_failure(&before, hd_mpi_error_class(error));
    hd_mpi_return_status(call, spare);
    if (handles != on_stack)
        hd_pool_give(handles);
    return error;
}

static int on_completion(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    return count_now() ? pass_and_report(call) : hd_mpi_jump_to_next(call);
}

static bool is_wanted(const heddle_mpi_description *function)
{
    for (uint32_t i = 0; i < follower_count; i++)
        if (!followers[i]->wants || followers[i]->wants(function))
            return true;
    return false;
}

static bool start(heddle_mpi_setup *setup)
{
    heddle_mpi_wrapper **wrap = setup->wrappers;
    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++) {
        const heddle_mpi_description *description = &hd_mpi_descriptions[function];
        if (hd_mpi_makes_request(description))
            wrap[function] = is_wanted(description) ? on_new : on_unwanted;
        else if (hd_mpi_completes_requests(description) || hd_mpi_inspects_requests(function))
            wrap[function] = on_completion;
    }
    wrap[HEDDLE_MPI_Start] = wrap[HEDDLE_MPI_Startall] = on_start;
    wrap[HEDDLE_MPI_Cancel] = on_cancel;
    wrap[HEDDLE_MPI_Request_free] = on_free;
    return follower_count;
}

const hd_mpi_tool hd_tool_requests = {.name = "requests", .start = start};
