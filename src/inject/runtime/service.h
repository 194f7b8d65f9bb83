/* A service is a feature of the injected library that the runtime drives. A file service_<name>.c
 * anywhere below src/inject defines `const hd_service hd_service_<name>`. Any hook may be NULL. */
#pragma once

#include "inject/runtime/thread.h"

typedef struct {
    hd_place place;
    uint64_t kernel_ns; /* the part of cpu_ns that was seen in the kernel */
    bool woken;         /* the thread was where it had slept, but wanted only a processor */
    HD_BASIC_VALUES; /* with no samples for time that follows an earlier one, as a long sleep's does
                      */
} hd_charge;

typedef struct hd_sample hd_sample; /* in sample/path.h */

typedef struct {
    /* The segment is new and empty: at the start of a process, and again in the child of a fork,
     * where all tables, node ids, text ids and other threads of the parent are gone. */
    void (*process_start)(bool forked);
    /* The program calls exit or exec. Signal-safe. This comes first, and need not return. */
    void (*process_leave)(hd_ending ending);
    /* The calling thread crashes, aborts, or leaves before MPI_Finalize, and the process may be
     * killed with no further call. Signal-safe. `lacks_memory` says that its errno is ENOMEM. */
    void (*process_fail)(bool lacks_memory);
    /* Before the last checkpoint. Signal-safe. After a failed exec the process goes on. */
    void (*process_end)(hd_ending ending);

    /* The program is about to send SIGKILL, with kill's `target`. Signal-safe. */
    void (*process_kill)(int target);

    /* The program has been refused a new thread. */
    void (*thread_refused)(uintptr_t start_routine);
    /* On the creating thread, before `child` runs. */
    void (*thread_create)(hd_thread *child);
    /* On the thread itself. */
    void (*thread_start)(hd_thread *thread);
    void (*thread_ready)(hd_thread *thread); /* and the monitor can see it now */
    void (*thread_end)(hd_thread *thread);
    /* With the thread's lock held, as the thread or the process ends: charges all that the thread
     * still owes. Signal-safe. */
    void (*thread_settle)(hd_thread *thread);

    /* Signal-safe. A running thread is in `frame`, and the walk from there was not complete. True
     * if the service knows that code, and has made `registers` those of its caller. */
    bool (*find_caller)(hd_thread *thread, hd_frame frame, hd_registers *registers);
    /* Signal-safe. Edits the sample's logical frames and state. */
    void (*shape)(hd_sample *sample);
    /* Signal-safe. Sees each charge before it is added to the thread's totals, and may edit it. */
    void (*charge)(hd_thread *thread, hd_charge *charge);

    /* The rest run on the monitor thread, whose descriptors are not the program's. A monitor ends
     * when it must step aside, and another may then start. See monitor_thread.h for what they may
     * call. */
    void (*monitor_start)(uint64_t elapsed_ns);
    void (*monitor_end)(uint64_t elapsed_ns);
    /* Before each sleep. Lowers the process's time at which the monitor wakes, if need be. */
    void (*monitor_sleep)(uint64_t *wake_ns);
    /* Every 2 to 50 ms, and up to 200 ms in a long run whose threads do not fall asleep. */
    void (*tick)(uint64_t elapsed_ns);
} hd_service;

/* All services in order, then NULL. */
extern const hd_service *const hd_services[];

#define HD_SERVICES_CALL(hook, ...)                                           \
    for (const hd_service *const *service = hd_services; *service; service++) \
        if ((*service)->hook)                                                 \
    (*service)->hook(__VA_ARGS__)
