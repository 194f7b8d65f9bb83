/* The short way: for the calls whose latency matters, the work of the default tools in one function
 * that builds no record of the call. It is open for a function that no other tool wraps, and takes
 * only the calls of quick sites (tally.h), for which no clock is read. All others pass the stack.
 *
 * DEFINE_WAY generates each way, in which the compiler knows where every argument lies. */
#include "inject/mpi/entry/entry.h"
#include "inject/mpi/entry/stack.h"
#include "inject/mpi/state/requests.h"
#include "inject/mpi/tools/profile.h"
#include "inject/mpi/tools/recent.h"

#define REQUESTS_MAX 32

typedef uintptr_t word;

extern const hd_mpi_tool hd_tool_requests;

/* Above a narrow handle lies garbage. */
static word handle_mask;

/* A call as it arrived, and what begin() has found for it. */
typedef struct {
    word a[6], entry;
    const word *frame;
    bool is_direct; /* and not from a Fortran binding */
    word site;
    hd_mpi_tallies *own;
    hd_mpi_site_record *record;
} short_call;

static HD_ALWAYS_INLINE word argument(const short_call *call, int position)
{
    return position < 6 ? call->a[position] : call->frame[position - 5];
}

#define ARGUMENT(function, parameter) argument(call, HD_AT(function, parameter))

/* Counts the call. False, with nothing done, if it must pass the stack. */
static HD_ALWAYS_INLINE bool begin(short_call *call, bool is_remembered, word peer, word tag)
{
    heddle_mpi_function function = call->entry / 2;
    call->site = call->is_direct ? call->frame[0] : hd_mpi_here.site;
    hd_mpi_tallies *own = call->own = hd_mpi_own_tallies;
    call->record = hd_mpi_quick_site(own, function, call->site);
    if (HD_UNLIKELY(!call->record))
        return false;
    if (is_remembered) {
        if (HD_UNLIKELY(!own->ring))
            return false;
        hd_mpi_remember(own->ring, function, call->site, (int)peer, (int)tag, 0);
    }
    if (call->is_direct) {
        hd_mpi_here.site = call->site;
        hd_mpi_here.frame = (word)call->frame;
    }
    hd_mpi_here.entry = (uint32_t)call->entry;
    hd_mpi_here.level = HD_MPI_IN_LIBRARY;
    call->record->calls++;
    atomic_store_explicit(&own->sampled, call->record, memory_order_relaxed);
    return true;
}

/* The thread stays in the call until its charges are made, since those may ask MPI. */
static HD_ALWAYS_INLINE hd_mpi_result end(const short_call *call, int error)
{
    atomic_store_explicit(&call->own->sampled, NULL, memory_order_relaxed);
    hd_mpi_here.level = call->is_direct ? HD_MPI_OUTSIDE : HD_MPI_AFTER_BINDING;
    return (hd_mpi_result){.integer = error};
}

static HD_ALWAYS_INLINE hd_mpi_result pass_stack(const short_call *call)
{
    const word *a = call->a;
    return hd_mpi_dispatch_at(a[0], a[1], a[2], a[3], a[4], a[5], call->entry, call->frame);
}

static HD_ALWAYS_INLINE word target_of(const short_call *call)
{
    return (word)hd_mpi_targets[call->entry];
}

static HD_ALWAYS_INLINE int reach(const short_call *call)
{
    typedef int function(word, word, word, word, word, word);
    const word *a = call->a;
    return ((function *)target_of(call))(a[0], a[1], a[2], a[3], a[4], a[5]);
}

static HD_ALWAYS_INLINE int reach_with(const short_call *call, word seventh)
{
    typedef int function(word, word, word, word, word, word, word);
    const word *a = call->a;
    return ((function *)target_of(call))(a[0], a[1], a[2], a[3], a[4], a[5], seventh);
}

static HD_ALWAYS_INLINE hd_mpi_result pass_plain(short_call *call, bool is_remembered, word peer,
                                                 word tag)
{
    return begin(call, is_remembered, peer, tag) ? end(call, reach(call)) : pass_stack(call);
}

static HD_ALWAYS_INLINE hd_mpi_result pass_clock(short_call *call)
{
    if (!begin(call, false, 0, 0))
        return pass_stack(call);
    double seconds = ((double (*)(void))target_of(call))();
    end(call, 0);
    return (hd_mpi_result){.real = seconds};
}

/* Every form of a send, and MPI_Sendrecv, begins with the same five parameters. */
static HD_ALWAYS_INLINE bool begin_send(short_call *call)
{
    return begin(call, true, ARGUMENT(Send, dest), ARGUMENT(Send, tag));
}

static HD_ALWAYS_INLINE hd_mpi_result end_send(const short_call *call, word comm, int error)
{
    if (HD_LIKELY(!error))
        hd_mpi_profile_charge_send(call->record, (int)ARGUMENT(Send, count),
                                   ARGUMENT(Send, datatype) & handle_mask,
                                   (int)ARGUMENT(Send, dest), comm & handle_mask);
    return end(call, error);
}

static HD_ALWAYS_INLINE hd_mpi_result pass_send(short_call *call)
{
    return begin_send(call) ? end_send(call, ARGUMENT(Send, comm), reach(call)) : pass_stack(call);
}

static HD_ALWAYS_INLINE hd_mpi_result pass_nonblocking_send(short_call *call)
{
    if (!begin_send(call))
        return pass_stack(call);
    word variable = ARGUMENT(Isend, request);
    int error = reach_with(call, variable);
    if (hd_mpi_concurrent && !error)
        hd_mpi_request_note_unwanted(variable);
    return end_send(call, ARGUMENT(Isend, comm), error);
}

static HD_ALWAYS_INLINE hd_mpi_result pass_exchange(short_call *call)
{
    typedef int function(word, word, word, word, word, word, word, word, word, word, word, word);
    if (!begin_send(call))
        return pass_stack(call);
    const word *a = call->a, *more = call->frame + 1;
    word comm = ARGUMENT(Sendrecv, comm);
    return end_send(call, comm,
                    ((function *)target_of(call))(a[0], a[1], a[2], a[3], a[4], a[5], more[0],
                                                  more[1], more[2], more[3], more[4], more[5]));
}

static HD_ALWAYS_INLINE hd_mpi_result pass_receive(short_call *call)
{
    if (!begin(call, true, ARGUMENT(Recv, source), ARGUMENT(Recv, tag)))
        return pass_stack(call);
    heddle_mpi_status spare = {{0}};
    word status = ARGUMENT(Recv, status);
    if (status == (word)hd_mpi.STATUS_IGNORE)
        status = (word)&spare;
    int error = reach_with(call, status);
    if (HD_LIKELY(!error && status))
        hd_mpi_tally_message(call->record, hd_mpi_status_bytes((const void *)status));
    return end(call, error);
}

static HD_ALWAYS_INLINE hd_mpi_result pass_nonblocking_receive(short_call *call)
{
    word source = ARGUMENT(Irecv, source), variable = ARGUMENT(Irecv, request);
    if ((int)source == hd_mpi.PROC_NULL || !begin(call, true, source, ARGUMENT(Irecv, tag)))
        return pass_stack(call);
    int error = reach_with(call, variable);
    if (HD_LIKELY(!error))
        hd_mpi_profile_expect(call->site, variable);
    return end(call, error);
}

/* Where the parameters of a wait or a test lie; 0 for one that it lacks. A count comes first. */
typedef struct {
    int requests, status, flag, index, outcount;
} completion;

/* A failure, a persistent request and a handle that threads share need the call's record. */
static HD_ALWAYS_INLINE void report_with_record(const short_call *arrived,
                                                const heddle_mpi_handle *handles, uint64_t serial,
                                                int error)
{
    heddle_mpi_call call;
    hd_mpi_call_init(&call, (uint32_t)arrived->entry, arrived->site);
#pragma GCC unroll 6
    for (size_t i = 0; i < HD_COUNT(arrived->a); i++)
        call.args.words[i] = arrived->a[i];
    hd_mpi_requests_report(&call, handles, serial, error);
}

static HD_ALWAYS_INLINE bool report_usual(const short_call *call, completion at,
                                          const heddle_mpi_handle *handles, int count,
                                          uint64_t serial)
{
    if (at.flag && !*(const int *)call->a[at.flag])
        return true;
    const int *indices = at.index ? (const int *)call->a[at.index] : NULL;
    const char *statuses = (const char *)call->a[at.status];
    int done = at.outcount ? HD_MIN(*(const int *)call->a[at.outcount], count)
               : at.index  ? indices != NULL
                           : count;
    for (int i = 0; i < done; i++) {
        int index = indices ? indices[i] : i;
        if (index >= 0 && index < count &&
            !hd_mpi_request_complete(handles[index], serial, statuses + i * hd_mpi.status_size))
            return false;
    }
    return true;
}

static HD_ALWAYS_INLINE hd_mpi_result pass_completion(short_call *call, completion at)
{
    const void *variables = (const void *)call->a[at.requests];
    int count = at.requests ? (int)call->a[0] : 1;
    if (!atomic_load_explicit(&hd_mpi_requests_held, memory_order_relaxed) || !variables ||
        count <= 0)
        return pass_plain(call, true, 0, 0);
    if (count > REQUESTS_MAX || !begin(call, true, 0, 0))
        return pass_stack(call);
    heddle_mpi_handle handles[REQUESTS_MAX];
    heddle_mpi_status spares[REQUESTS_MAX];
    for (int i = 0; i < count; i++)
        handles[i] = heddle_mpi_handle_at(&hd_mpi, variables, (size_t)i);
    uint64_t serial = atomic_load_explicit(&hd_mpi_requests_serial, memory_order_relaxed);
    word status = call->a[at.status];
    if (status == (word)hd_mpi.STATUS_IGNORE) {
        spares[0] = (heddle_mpi_status){{0}};
        call->a[at.status] = (word)spares;
    }
    int error = reach(call);
    if (HD_UNLIKELY(error || !report_usual(call, at, handles, count, serial)))
        report_with_record(call, handles, serial, error);
    call->a[at.status] = status; /* The spares end with this function. */
    return end(call, error);
}

/* Is this the C function of the Fortran call that the thread is in? */
static HD_ALWAYS_INLINE bool is_from_binding(const short_call *call)
{
    return hd_mpi_here.level == HD_MPI_IN_BINDING && hd_mpi_here.entry / 2 == call->entry / 2 &&
           (word)call->frame < hd_mpi_here.frame;
}

#define DEFINE_WAY(name, passing)                                                               \
    static HD_NOINLINE hd_mpi_result name##_nested(word a0, word a1, word a2, word a3, word a4, \
                                                   word a5, word entry, const word *frame)      \
    {                                                                                           \
        short_call *call =                                                                      \
            &(short_call){.a = {a0, a1, a2, a3, a4, a5}, .entry = entry, .frame = frame};       \
        return is_from_binding(call) ? (passing) : pass_stack(call);                            \
    }                                                                                           \
    static hd_mpi_result name(word a0, word a1, word a2, word a3, word a4, word a5, word entry) \
    {                                                                                           \
        const word *frame = HD_MPI_CALLER_FRAME();                                              \
        if (HD_UNLIKELY(hd_mpi_here.level != HD_MPI_OUTSIDE))                                   \
            return name##_nested(a0, a1, a2, a3, a4, a5, entry, frame);                         \
        short_call *call = &(short_call){                                                       \
            .a = {a0, a1, a2, a3, a4, a5}, .entry = entry, .frame = frame, .is_direct = true};  \
        return passing;                                                                         \
    }
#define DEFINE_COMPLETION(name, ...) \
    DEFINE_WAY(name, pass_completion(call, (completion){__VA_ARGS__}))

/* clang-format off */
DEFINE_WAY(way_of_query, pass_plain(call, false, 0, 0))
DEFINE_WAY(way_of_epoch, pass_plain(call, true, 0, 0))
DEFINE_WAY(way_of_probe, pass_plain(call, true, ARGUMENT(Probe, source), ARGUMENT(Probe, tag)))
DEFINE_WAY(way_of_clock, pass_clock(call))
DEFINE_WAY(way_of_send, pass_send(call))
DEFINE_WAY(way_of_isend, pass_nonblocking_send(call))
DEFINE_WAY(way_of_sendrecv, pass_exchange(call))
DEFINE_WAY(way_of_recv, pass_receive(call))
DEFINE_WAY(way_of_irecv, pass_nonblocking_receive(call))
DEFINE_COMPLETION(way_of_wait, .status = 1)
DEFINE_COMPLETION(way_of_waitall, .requests = 1, .status = 2)
DEFINE_COMPLETION(way_of_waitany, .requests = 1, .index = 2, .status = 3)
DEFINE_COMPLETION(way_of_some, .requests = 1, .outcount = 2, .index = 3, .status = 4)
DEFINE_COMPLETION(way_of_test, .flag = 1, .status = 2)
DEFINE_COMPLETION(way_of_testall, .requests = 1, .flag = 2, .status = 3)
DEFINE_COMPLETION(way_of_testany, .requests = 1, .index = 2, .flag = 3, .status = 4)
/* clang-format on */

/* For the functions that the profile alone wraps. */
static hd_mpi_way *way_when_counted(heddle_mpi_function function)
{
    const heddle_mpi_description *about = &hd_mpi_descriptions[function];
    if (!hd_mpi_profile_only_counts(function))
        return NULL;
    if (function == HEDDLE_MPI_Wtime)
        return way_of_clock;
    return about->arity <= 6 && about->result == HEDDLE_MPI_TYPE_ERROR ? way_of_query : NULL;
}

/* For those that a crash report also remembers. */
static hd_mpi_way *way_when_remembered(heddle_mpi_function function)
{
    const heddle_mpi_description *about = &hd_mpi_descriptions[function];
    switch (about->kind) {
    case HEDDLE_MPI_KIND_SEND:
        return about->flags ? NULL : way_of_send;
    case HEDDLE_MPI_KIND_RECEIVE:
        return function == HEDDLE_MPI_Recv ? way_of_recv : NULL;
    case HEDDLE_MPI_KIND_EXCHANGE:
        return function == HEDDLE_MPI_Sendrecv ? way_of_sendrecv : NULL;
    case HEDDLE_MPI_KIND_PROBE:
        return hd_mpi_profile_only_counts(function) ? way_of_probe : NULL;
    case HEDDLE_MPI_KIND_EPOCH:
        return hd_mpi_profile_only_counts(function) ? way_of_epoch : NULL;
    default:
        return NULL;
    }
}

/* For those that the table of requests wraps too. */
static hd_mpi_way *way_with_requests(heddle_mpi_function function)
{
    const heddle_mpi_description *about = &hd_mpi_descriptions[function];
    switch (function) {
    case HEDDLE_MPI_Irecv:
        return way_of_irecv;
    case HEDDLE_MPI_Wait:
        return way_of_wait;
    case HEDDLE_MPI_Waitall:
        return way_of_waitall;
    case HEDDLE_MPI_Waitany:
        return way_of_waitany;
    case HEDDLE_MPI_Waitsome:
    case HEDDLE_MPI_Testsome:
        return way_of_some;
    case HEDDLE_MPI_Test:
        return way_of_test;
    case HEDDLE_MPI_Testall:
        return way_of_testall;
    case HEDDLE_MPI_Testany:
        return way_of_testany;
    default:
        return about->kind == HEDDLE_MPI_KIND_SEND && about->flags == HEDDLE_MPI_NONBLOCKING
                   ? way_of_isend
                   : NULL;
    }
}

static hd_mpi_way *way_of(heddle_mpi_function function)
{
    const hd_mpi_tool *tools[4] = {&hd_tool_profile};
    if (hd_mpi_stack_consists_of(function, tools))
        return way_when_counted(function);
    tools[1] = &hd_tool_recent;
    if (hd_mpi_stack_consists_of(function, tools))
        return way_when_remembered(function);
    tools[2] = &hd_tool_requests;
    return hd_mpi_stack_consists_of(function, tools) && hd_mpi_requests_have_one_follower()
               ? way_with_requests(function)
               : NULL;
}

static bool start(__attribute__((unused)) heddle_mpi_setup *setup)
{
    handle_mask = hd_mpi.handle_size == sizeof(uint32_t) ? UINT32_MAX : UINTPTR_MAX;
    for (size_t entry = 0; entry < HD_MPI_C_ENTRIES; entry += 2) {
        /* The two targets differ where the program links a PMPI tool. */
        void *target = hd_mpi_targets[entry];
        hd_mpi_way *way = target && target == hd_mpi_targets[entry + 1] ? way_of(entry / 2) : NULL;
        if (way)
            hd_mpi_ways[entry] = hd_mpi_ways[entry + 1] = way;
    }
    return false;
}

const hd_mpi_tool hd_tool_short_way = {.name = "short_way", .start = start};
