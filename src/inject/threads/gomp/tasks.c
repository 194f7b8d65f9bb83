/* Wraps the making of tasks. libgomp copies a task's arguments to wherever it will run, so the
 * origin travels in a header in front of them. */
#include "inject/threads/gomp/gomp.h"

#include "inject/threads/origin.h"

#include <string.h>

/* libgomp's flags. */
#define TASKLOOP_REDUCTION (1U << 12)
#define TASK_DETACH (1U << 13)

#define HEADER_BYTES 64
#define SMALL_ARGUMENT_BYTES 128

typedef void (*copier)(void *to, void *from);

typedef struct {
    /* libgomp knows the first words of the arguments: it writes a loop's bounds or a detached
     * task's event there, and reads a loop's reductions. */
    uint64_t known[3];
    const hd_binding *gomp;
    hd_outlined body;
    heddle_origin origin;
    uint32_t offset;  /* of the arguments */
    uint32_t written; /* how many of the known words the body must see */
} header;
_Static_assert(sizeof(header) <= HEADER_BYTES, "the arguments follow it");

/* What libgomp is given to copy from. */
typedef struct {
    header head;
    union {
        _Alignas(16) char bytes[HEADER_BYTES - sizeof(header) + SMALL_ARGUMENT_BYTES];
        struct {
            copier copy;
            void *data;
            size_t size;
            bool detaches;
        } large;
    };
} buffer;

typedef struct {
    hd_outlined body;
    void *data;
    copier copy;
    long size, alignment;
} task;

static void run_task(void *data)
{
    const header *head = data;
    char *arguments = (char *)data + head->offset;
    if (head->written)
        memcpy(arguments, head->known, head->written * sizeof *head->known);
    if (hd_activity_self)
        hd_activity_self->tasks_run++;
    hd_gomp_run(head->gomp, head->body, arguments, head->origin, false);
    hd_origin_release(head->origin);
}

static void copy_large(void *to, void *from)
{
    const buffer *source = from;
    char *arguments = (char *)to + source->head.offset;
    *(header *)to = source->head;
    if (source->large.detaches && source->large.data)
        memcpy(source->large.data, source->head.known, sizeof *source->head.known);
    if (source->large.copy)
        source->large.copy(arguments, source->large.data);
    else if (source->large.data)
        memcpy(arguments, source->large.data, source->large.size);
}

/* A copier keeps libgomp from discarding a cancelled task, so small arguments go without one. */
static task wrap(buffer *source, task plain, bool detaches)
{
    long alignment = HD_MAX(plain.alignment, (long)_Alignof(header));
    source->head.body = plain.body;
    source->head.offset = (uint32_t)HD_MAX(alignment, HEADER_BYTES);
    task wrapped = {run_task, source, NULL, source->head.offset + plain.size, alignment};
    if (!plain.copy && plain.size <= SMALL_ARGUMENT_BYTES && alignment <= (long)_Alignof(buffer)) {
        if (plain.size > 0)
            memcpy((char *)source + HEADER_BYTES, plain.data, (size_t)plain.size);
        source->head.written += detaches && plain.size > 0;
        return wrapped;
    }
    source->large.copy = plain.copy;
    source->large.data = plain.data;
    source->large.size = (size_t)plain.size;
    source->large.detaches = detaches;
    wrapped.copy = copy_large;
    return wrapped;
}

static bool may_be_discarded(const hd_binding *gomp)
{
    int (*cancels)(void) = (int (*)(void))gomp->functions[HD_ID_omp_get_cancellation];
    return cancels && cancels();
}

HD_GOMP_WRAPPER(void, GOMP_task, hd_outlined body, void *data, copier copy, long size,
                long alignment, bool deferred, unsigned flags, void **dependences, int priority,
                void *event)
{
    const hd_binding *gomp = hd_gomp_bind((uintptr_t)body);
    task made = {body, data, copy, size, alignment};
    buffer source;
    if (deferred && hd_gomp_is_watched(gomp)) {
        heddle_origin origin =
            may_be_discarded(gomp) ? hd_origin_here_for_good() : hd_origin_here();
        source.head = (header){.gomp = gomp, .origin = origin};
        made = wrap(&source, made, flags & TASK_DETACH);
    }
    __typeof__(GOMP_task) *real = HD_GOMP_REAL(gomp, GOMP_task);
    real(made.body, made.data, made.copy, made.size, made.alignment, deferred, flags, dependences,
         priority, event);
}

static task wrap_loop(const hd_binding *gomp, buffer *source, task plain, unsigned flags)
{
    source->head = (header){.gomp = gomp, .origin = hd_origin_here_for_good(), .written = 2};
    if (flags & TASKLOOP_REDUCTION)
        memcpy(source->head.known, plain.data, sizeof source->head.known);
    return wrap(source, plain, false);
}

/* The call ends with a wait for the loop's tasks. */
#define DEFINE_TASKLOOP(name, bound)                                                             \
    HD_GOMP_WRAPPER(void, name, hd_outlined body, void *data, copier copy, long size,            \
                    long alignment, unsigned flags, unsigned long count, int priority,           \
                    bound first, bound last, bound step)                                         \
    {                                                                                            \
        const hd_binding *gomp = hd_gomp_bind((uintptr_t)body);                                  \
        task made = {body, data, copy, size, alignment};                                         \
        buffer source;                                                                           \
        hd_scope_mark mark = {HD_SCOPES_MAX};                                                    \
        if (hd_gomp_is_watched(gomp)) {                                                          \
            made = wrap_loop(gomp, &source, made, flags);                                        \
            hd_scope_enter(&mark, (hd_scope){.stance = HD_WAITS_FOR_TEAM});                      \
        }                                                                                        \
        __typeof__(name) *real = HD_GOMP_REAL(gomp, name);                                       \
        real(made.body, made.data, made.copy, made.size, made.alignment, flags, count, priority, \
             first, last, step);                                                                 \
        hd_scope_leave(&mark);                                                                   \
    }

DEFINE_TASKLOOP(GOMP_taskloop, long)
DEFINE_TASKLOOP(GOMP_taskloop_ull, unsigned long long)
