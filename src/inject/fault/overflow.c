/* Signal-safe. */
#include "inject/fault/overflow.h"

#include "core/base/string_builder.h"
#include "core/os/signal_facts.h"
#include "core/unwind/modules.h"
#include "core/unwind/rule.h"
#include "inject/interpose/signals.h"
#include "inject/runtime/process.h"
#include "inject/runtime/thread.h"

#define FRAMES_SEEN 4096
/* A function may write this far below its stack pointer, as when it probes a new frame. */
#define BELOW_POINTER_BYTES (64 << 10)

static hd_stack_owner owner_of(const hd_thread *thread)
{
    if (!thread->start_routine)
        return HD_STACK_OF_FIRST_THREAD;
    const hd_module *module = hd_module_find(thread->start_routine);
    const char *name = module ? hd_file_name(module->path) : "";
    return hd_library_is(name, "libgomp") || hd_library_is(name, "libomp") ||
                   hd_library_is(name, "libiomp5")
               ? HD_STACK_OF_OPENMP
               : HD_STACK_OF_OTHER_THREAD;
}

/* Finds the largest frame. True if `address` lies in one that begins on the stack and ends beyond
 * it, however far. */
static bool measure_frames(const hd_walk *walk, uintptr_t sp, uintptr_t address,
                           hd_stack_bounds stack, hd_overflow_record *overflow)
{
    bool is_past_end = false;
    for (uint32_t i = 0; i < walk->depth; i++) {
        uintptr_t top = walk->frames[i].cfa;
        uintptr_t bottom = i + 1 < walk->depth ? walk->frames[i + 1].cfa : sp;
        if (top <= stack.low || top > stack.high || bottom > top ||
            hd_rule_kind_of(walk->frames[i].rule) == HD_RULE_SIGNAL)
            continue;
        is_past_end |=
            bottom < stack.low && address < stack.low && address + BELOW_POINTER_BYTES > sp;
        if (top - bottom > overflow->frame_bytes) {
            overflow->frame_bytes = top - bottom;
            overflow->largest = walk->frames[i].frame;
        }
    }
    return is_past_end;
}

hd_overflow_record hd_overflow_of(const siginfo_t *info, const void *context)
{
    const hd_thread *self = hd_thread_self;
    hd_signal_facts facts = hd_signal_facts_of(info, context);
    hd_registers registers;
    hd_registers_from_context(&registers, context);
    uintptr_t sp = hd_registers_sp(&registers);
    bool is_near_end = hd_signal_is_overflow(info, context);
    bool may_be_far = self && facts.signal == HD_SIGSEGV && facts.code > 0 && sp < self->stack.low;
    if (!self || (!is_near_end && !may_be_far))
        return (hd_overflow_record){0};
    hd_overflow_record overflow = {
        .used_bytes = self->stack.high - sp,
        .limit_bytes = self->stack_size ? self->stack_size : self->stack.high - self->stack.low,
        .owner = owner_of(self)};
    hd_walker *walker = hd_walker_create();
    bool is_far = false;
    if (walker) {
        hd_walk walk = hd_walker_walk_innermost(walker, &registers, self->stack, FRAMES_SEEN);
        is_far = measure_frames(&walk, sp, facts.address, self->stack, &overflow);
        hd_walker_destroy(walker);
    }
    return is_near_end || is_far ? overflow : (hd_overflow_record){0};
}

void hd_overflow_save(const hd_overflow_record *overflow)
{
    static hd_table overflows;
    hd_overflow_record *record = hd_process_record(&overflows, HD_KIND_OVERFLOW, sizeof *record);
    if (record) {
        *record = *overflow;
        hd_process_describe_module(record->largest);
    }
}
