#include "inject/interpose/thread_life.h"

#include "core/base/string_builder.h"
#include "core/os/task.h"
#include "core/unwind/modules.h"
#include "inject/interpose/signal_stack.h"
#include "inject/interpose/system.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"

#include <string.h>

static _Atomic uint32_t living_threads;

static void begin_thread(hd_thread *self)
{
    self->tid = self->record->tid = hd_os_tid();
    self->handle = (uintptr_t)pthread_self();
    self->record->flags |= HD_THREAD_ALIVE;
    self->record->started++;
    hd_signal_stack_enter(self);
    hd_system_begin_thread(self);
    hd_own_pool = &self->pool;
    hd_thread_self = self;
    HD_SERVICES_CALL(thread_start, self);
    self->phase = HD_THREAD_RUNNING;
    hd_monitor_wake();
}

static void end_thread(__attribute__((unused)) void *unused)
{
    hd_thread *self = hd_thread_self;
    if (!self || !hd_process_is_measured())
        return;
    HD_SERVICES_CALL(thread_end, self);
    hd_thread_self = NULL;
    hd_own_pool = NULL;
    hd_signal_stack_leave(self);
    if (hd_thread_lock(self)) {
        HD_SERVICES_CALL(thread_settle, self);
        self->record->flags &= ~HD_THREAD_ALIVE;
        hd_thread_release(self);
        hd_thread_unlock(self);
    }
    /* After pthread_exit in main, the process ends with its last thread. */
    if (--living_threads == 0)
        hd_monitor_stop();
}

bool hd_adopt_first_thread(hd_stack_bounds stack)
{
    hd_thread *self = hd_system_prepare_first_thread(end_thread) ? hd_thread_claim(0) : NULL;
    if (!self)
        return false;
    living_threads = 1;
    self->stack = stack;
    hd_system_prepare_thread(self, NULL);
    begin_thread(self);
    return true;
}

hd_thread *hd_begin_created_thread(hd_thread *self)
{
    self->stack = hd_created_stack_bounds(self);
    begin_thread(self);
    HD_SERVICES_CALL(thread_ready, self);
    return self;
}

static bool is_in_mpi_library(uintptr_t routine)
{
    const hd_module *module = hd_module_find(routine);
    return module && module->code_class & HD_CLASSES_OF_MPI;
}

hd_thread *hd_prepare_thread(uintptr_t routine, void *argument, const pthread_attr_t *attributes)
{
    if (!hd_process_owns_segment())
        return NULL;
    hd_thread *child = hd_thread_claim(routine);
    if (!child) {
        HD_NOTICE("some threads were not measured: heddle had no room for more.\n"
                  "It follows up to 16384 threads of a process at once, or under `ulimit -v` about "
                  "40 for each GB.");
        return NULL;
    }
    child->start_argument = argument;
    hd_system_prepare_thread(child, attributes);
    child->record->flags = is_in_mpi_library(routine) ? HD_THREAD_MPI_HELPER : 0;
    HD_SERVICES_CALL(thread_create, child);
    living_threads++;
    return child;
}

void hd_abandon_thread(hd_thread *child)
{
    living_threads--;
    hd_thread_release(child);
}
