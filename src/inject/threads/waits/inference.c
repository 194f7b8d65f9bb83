/* Signal-safe. */
#include "inject/threads/waits/inference.h"

#include "core/base/hash.h"
#include "core/unwind/fde.h"
#include "core/unwind/module_table.h"
#include "inject/threads/registry.h"
#include "inject/threads/waits/code_clues.h"

#include <linux/futex.h>
#include <sys/syscall.h>

/* A proof costs system calls. So few ticks try one, until a thread has been seen to spin. */
#define TICKS_PER_LOOK 8
#define CLOSE_LOOKS 256
#define TRUST_PER_PROOF 16
#define MOST_TRUST 64
/* The loop that takes a lock may wait through a helper. */
#define LOCK_FRAMES 2
#define GENERIC_CALL_LENGTH 80
/* glibc's locks, and most others, sleep while their word says "held, with waiters". */
#define CONTENDED 2

static uintptr_t generic_call_start;
/* Some of the words at which threads have waited for a lock. */
static _Atomic uintptr_t lock_words[64];

void hd_inference_start(uintptr_t generic_call)
{
    generic_call_start = generic_call;
}

static _Atomic uintptr_t *place_of_word(uintptr_t word)
{
    return &lock_words[hd_hash_pair(word, 0) % HD_COUNT(lock_words)];
}

/* The code around an address on the sample's stack, which stays loaded until it is released. */
typedef struct {
    hd_module_hold hold;
    hd_address_range code;
} held_code;

static bool hold_code(const hd_sample *sample, uintptr_t address, held_code *held)
{
    bool stands_still = sample->cause != HD_SAMPLE_BLOCKED;
    if (hd_module_hold_take(&held->hold, address, stands_still) != HD_HOLD_TAKEN)
        return false;
    held->code = hd_loaded_image_code(held->hold.image, address);
    return true;
}

/* How many frames of the walk lie outside its innermost ones in system libraries and heddle. */
static uint32_t program_depth(const hd_walk *walk)
{
    uint32_t depth = walk->depth;
    while (depth > 0 && hd_frame_is_system(walk->frames[depth - 1].frame))
        depth--;
    return depth;
}

/* Where the frame at this depth, counted from 1, goes on. */
static uintptr_t pc_at(const hd_walk *walk, uint32_t depth)
{
    return walk->frames[depth - 1].address + (depth < walk->depth);
}

static bool takes_lock(const hd_sample *sample, hd_inference *own, uint32_t depth, bool is_futex)
{
    const hd_walk *walk = &sample->walk;
    uintptr_t loop = pc_at(walk, depth) ^ (depth > 1 ? pc_at(walk, depth - 1) << 16 : 0);
    if (own->judged_loop == loop)
        return own->judged_loop_takes_lock;
    bool found = false;
    held_code held;
    for (int tries = 0; tries < LOCK_FRAMES && depth > 0 && !found; tries++, depth--) {
        if (!hold_code(sample, pc_at(walk, depth), &held))
            return false;
        found = hd_loop_takes_lock(held.code, pc_at(walk, depth), is_futex);
        hd_module_hold_release(&held.hold);
    }
    own->judged_loop = loop;
    return own->judged_loop_takes_lock = found;
}

typedef struct {
    uintptr_t word; /* 0 where the call's result has taken its register */
    uint32_t operation, value;
    bool is_generic; /* made through syscall() */
} futex_call;

static bool is_wait(uint32_t operation)
{
    operation &= (uint32_t)FUTEX_CMD_MASK;
    return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || operation == FUTEX_LOCK_PI;
}

/* The call's number is gone by the time it returns, but the code that made it still shows it. */
static bool has_left_futex(const hd_sample *sample, bool is_generic)
{
    const hd_walk *walk = &sample->walk;
    uintptr_t pc = pc_at(walk, walk->depth);
    held_code held;
    if (!hold_code(sample, pc, &held))
        return false;
    bool found =
        hd_code_operation(held.code, pc - HD_SYSTEM_CALL_LENGTH).kind == HD_OPERATION_SYSTEM_CALL &&
        (is_generic || hd_constant_precedes(held.code, pc, SYS_futex));
    hd_module_hold_release(&held.hold);
    if (!found || !is_generic)
        return found;
    uint32_t caller = walk->depth - 1;
    while (caller > 0 && hd_frame_is_own(walk->frames[caller - 1].frame))
        caller--;
    if (caller == 0 || !hold_code(sample, pc_at(walk, caller), &held))
        return false;
    found = hd_constant_precedes(held.code, pc_at(walk, caller), SYS_futex);
    hd_module_hold_release(&held.hold);
    return found;
}

static bool find_futex_call(const hd_sample *sample, futex_call *call)
{
    static const uint8_t places[] = HD_SYSTEM_CALL_REGISTERS;
    uintptr_t values[HD_COUNT(places)];
    for (size_t i = 0; i < HD_COUNT(places); i++) {
        if (!hd_registers_get(sample->registers, places[i], &values[i]))
            return false;
    }
    bool is_asleep = sample->cause == HD_SAMPLE_BLOCKED, result_hides_word = places[1] == 0;
    *call = (futex_call){.word = is_asleep || !result_hides_word ? values[1] : 0,
                         .operation = (uint32_t)values[2],
                         .value = (uint32_t)values[3],
                         .is_generic = hd_registers_pc(sample->registers) - generic_call_start <
                                       GENERIC_CALL_LENGTH};
    if (is_asleep)
        return values[0] == SYS_futex && is_wait(call->operation);
    bool wakes_lock = (call->operation & (uint32_t)FUTEX_CMD_MASK) == FUTEX_WAKE && call->word &&
                      *place_of_word(call->word) == call->word;
    return (wakes_lock || is_wait(call->operation)) && has_left_futex(sample, call->is_generic);
}

/* Waking the next waiter is part of what a contended lock costs, so it counts with the waits. */
static hd_inferred infer_from_futex(const hd_sample *sample, hd_inference *own, futex_call call,
                                    uint32_t depth)
{
    bool waits = is_wait(call.operation);
    hd_inferred found = {.kind = HD_INFERRED_LOCK, .function = "futex"};
    if (!call.is_generic &&
        hd_frame_is_of(sample->walk.frames[sample->walk.depth - 1].frame, HD_CLASS_LIBC)) {
        if (waits && (call.operation != FUTEX_WAIT_PRIVATE || call.value != CONTENDED))
            return (hd_inferred){0};
        found.function = NULL;
    } else if (waits && (call.operation & (uint32_t)FUTEX_CMD_MASK) != FUTEX_LOCK_PI &&
               (call.value == 0 || call.value > CONTENDED ||
                !takes_lock(sample, own, depth, true))) {
        found.kind = HD_INFERRED_WAIT;
        found.polled = (hd_polled){1, {{call.word, call.value}}};
        return found;
    }
    *place_of_word(call.word) = call.word;
    found.may_sleep = true;
    return found;
}

static bool follows_pause(const held_code *held, hd_inference *own, uintptr_t pc)
{
    if (!hd_pause_may_precede(held->code, pc))
        return false;
    hd_fde fde;
    if (own->known_pause != pc && hd_fde_find(&fde, held->hold.image, pc - 1) &&
        fde.function.start >= held->code.start && fde.function.end <= held->code.end &&
        hd_instruction_starts_at(fde.function, pc - HD_PAUSE_LENGTH))
        own->known_pause = pc;
    return own->known_pause == pc;
}

/* A brief wait is over before the handler reads the memory. So for a while a proof also vouches for
 * ticks in the same loop whose flags say that it was turning. */
static bool is_proved(const hd_sample *sample, hd_inference *own, const hd_spin_setting *setting)
{
    uintptr_t pc = hd_registers_pc(sample->registers);
    bool zero_flag = hd_registers_flags(sample->registers).zero;
    bool is_known = hd_address_range_holds(own->proved.loop, pc, 1) && zero_flag == own->zero_flag;
    hd_spin spin;
    if (hd_thread_spins(sample->registers, setting, &spin)) {
        own->trust = HD_MIN((is_known ? own->trust : 0) + TRUST_PER_PROOF, MOST_TRUST);
        own->proved = spin;
        own->zero_flag = zero_flag;
        return true;
    }
    if (!is_known || own->trust == 0)
        return false;
    own->trust--;
    return true;
}

static bool spins(const hd_sample *sample, hd_inference *own, hd_polled *polled)
{
    own->close_looks_left -= own->close_looks_left > 0;
    uintptr_t pc = hd_registers_pc(sample->registers);
    held_code held;
    if ((own->ticks++ % TICKS_PER_LOOK && !own->close_looks_left) || !hold_code(sample, pc, &held))
        return false;
    hd_spin_setting setting = {held.code, sample->thread->stack, sample->thread->yielding.caller};
    bool found = is_proved(sample, own, &setting);
    if (found)
        *polled = own->proved.polled;
    else
        found = follows_pause(&held, own, pc);
    hd_module_hold_release(&held.hold);
    if (found)
        own->close_looks_left = CLOSE_LOOKS;
    return found;
}

/* A yield is a wait if the thread did nothing else since its last, or was spinning beside it. */
static bool yields_in_vain(const hd_sample *sample, const hd_inference *own, uint32_t depth)
{
    const hd_yielding *yielding = &sample->thread->yielding;
    return depth < sample->walk.depth && pc_at(&sample->walk, depth) == yielding->caller &&
           (yielding->is_in_vain || hd_code_is_near(own->spun_at, yielding->caller));
}

hd_inferred hd_infer_wait(const hd_sample *sample, hd_inference *own)
{
    /* These libraries' waits are for their own services and agents to explain. */
    const unsigned explained = HD_CLASS_THREADING | HD_CLASSES_OF_MPI | HD_CLASS_GPU_DRIVER |
                               HD_CLASS_GPU_RUNTIME | HD_CLASS_GPU_LIBRARY;
    const hd_walk *walk = &sample->walk;
    uint32_t depth = program_depth(walk);
    hd_inferred found = {0};
    futex_call call;
    if (depth == 0 || sample->unwalked.frame ||
        hd_frame_is_of(walk->frames[depth - 1].frame, explained))
        return found;
    if (sample->cause != HD_SAMPLE_BLOCKED && yields_in_vain(sample, own, depth)) {
        found = (hd_inferred){.function = "sched_yield", .yields = true};
    } else if (hd_frame_is_own(walk->frames[walk->depth - 1].frame)) {
        return found;
    } else if (find_futex_call(sample, &call)) {
        return infer_from_futex(sample, own, call, depth);
    } else {
        bool is_spinning = sample->cause == HD_SAMPLE_RUNNING && depth == walk->depth &&
                           spins(sample, own, &found.polled);
        own->spun_at = is_spinning ? pc_at(walk, depth) : 0;
        if (!is_spinning)
            return found;
    }
    found.kind = takes_lock(sample, own, depth, false) ? HD_INFERRED_LOCK : HD_INFERRED_WAIT;
    return found;
}
