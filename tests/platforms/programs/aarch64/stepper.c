/* stepper SCENARIO LIBRARY: walks at every instruction, and compares each walk with the calls that
 * were seen to happen. The processor has no trap flag, so a breakpoint is moved along the code. */
#include "unwind/programs/assembly.h"
#include "unwind/programs/walking.h"

#include "core/os/a64_decode.h"
#include "core/os/code.h"
#include "core/os/linux/syscall.h"
#include "core/unwind/fde.h"
#include "core/unwind/module_table.h"

#include <sys/mman.h>

#define DEPTH_MAX 128
#define BREAKPOINT 0xd4200000
#define PAGE ((uintptr_t)4096)

static hd_walker *walker, *handler_walker, *blocked_walker;
static hd_stack_bounds stack;
static const char *library_path;
static long (*subject)(void);
static struct {
    long steps, wrong, incomplete, calls, blocked_wrong, blocked_incomplete, blocked_cut,
        signed_returns;
} counts;

static uintptr_t return_addresses[DEPTH_MAX];
static uint32_t call_count, base_depth;

static struct {
    uint32_t *place, original;
} planted[2];

/* From here to the handler's return, and from its start to uproot(), no stepped code may run. */
static void write_code(uint32_t *place, uint32_t word)
{
    HD_SYSCALL(mprotect, (uintptr_t)place & -PAGE, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
    *place = word;
    __builtin___clear_cache((char *)place, (char *)(place + 1));
}

static void plant(size_t index, uintptr_t address)
{
    planted[index].place = (uint32_t *)address;
    planted[index].original = *planted[index].place;
    write_code(planted[index].place, BREAKPOINT);
}

static void uproot(void)
{
    for (size_t index = HD_COUNT(planted); index-- > 0; planted[index].place = NULL) {
        if (planted[index].place)
            write_code(planted[index].place, planted[index].original);
    }
}

/* Notes what the next instruction will do to the calls, and traps wherever it may lead. */
static void step_over(const hd_registers *registers)
{
    uintptr_t pc = hd_registers_pc(registers);
    hd_a64_instruction next = hd_a64_decode_word(*(const uint32_t *)pc, pc);
    uintptr_t target = (uintptr_t)next.value;
    if (next.kind == HD_A64_CALL || next.kind == HD_A64_CALL_COMPUTED) {
        CHECK(call_count < DEPTH_MAX);
        return_addresses[call_count++] = pc + HD_A64_SIZE;
    }
    if (next.kind >= HD_A64_CALL && next.reg != HD_A64_NO_REGISTER)
        target = hd_plain_return_address(registers->value[HD_MIN(next.reg, HD_REGISTER_LR)]);
    if (next.kind >= HD_A64_JUMP && call_count > 0 && target == return_addresses[call_count - 1] &&
        next.reg != HD_A64_NO_REGISTER)
        call_count--;
    else if (next.kind == HD_A64_RETURN)
        return; /* from the snapshot */
    if (next.kind >= HD_A64_CALL)
        plant(0, target);
    if (next.kind < HD_A64_CALL || next.kind == HD_A64_BRANCH)
        plant(1, pc + HD_A64_SIZE);
}

static bool matches_calls(hd_walk walk)
{
    if (walk.depth != base_depth + call_count)
        return false;
    for (uint32_t i = 0; i < call_count; i++) {
        if (walk.frames[base_depth - 1 + i].address != return_addresses[i] - 1)
            return false;
    }
    return true;
}

static void note(long *count, bool happened, const char *what, uintptr_t pc)
{
    if (!happened || ++*count > 8)
        return;
    const hd_module *module = hd_module_find(pc);
    fprintf(stderr, "%s at %s+%#lx\n", what, module ? module->path : "",
            pc - (module ? module->bias : 0));
}

static bool starts_function(uintptr_t pc)
{
    hd_module_hold hold;
    hd_fde fde;
    CHECK(hd_module_hold_take(&hold, pc, true) == HD_HOLD_TAKEN);
    bool starts = hd_fde_find(&fde, hold.image, pc) && fde.function.start == pc;
    hd_module_hold_release(&hold);
    return starts;
}

/* A thread may fall asleep in any function that has saved nothing, as none has at its start. */
static void walk_as_if_asleep(uintptr_t pc, uintptr_t sp)
{
    hd_registers registers;
    hd_registers_from_blocked(&registers, pc, sp);
    hd_walk walk = hd_walker_walk(blocked_walker, &registers, stack);
    counts.calls++;
    note(&counts.blocked_wrong, walk.complete && !matches_calls(walk), "wrong if blocked", pc);
    counts.blocked_incomplete += !walk.complete;
    counts.blocked_cut += !walk.rooted;
}

static void on_step(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    uproot();
    hd_registers interrupted, here;
    hd_registers_from_context(&interrupted, context);
    uintptr_t pc = hd_registers_pc(&interrupted), link = interrupted.value[HD_REGISTER_LR];
    hd_walk walk = hd_walker_walk(walker, &interrupted, stack);
    if (counts.steps++ == 0)
        base_depth = walk.depth;
    counts.signed_returns += link != hd_plain_return_address(link);
    note(&counts.wrong, !walk.rooted || !matches_calls(walk), "wrong", pc);
    note(&counts.incomplete, !walk.complete, "incomplete", pc);
    if (call_count > 0 && starts_function(pc))
        walk_as_if_asleep(pc, hd_registers_sp(&interrupted));

    hd_registers_here(&here);
    hd_walk through_signal = hd_walker_walk(handler_walker, &here, stack);
    note(&counts.wrong,
         through_signal.depth != walk.depth + 2 || !same_frames(through_signal, walk, walk.depth),
         "wrong through the signal frame", pc);
    step_over(&interrupted);
}

/* On a page of their own, since an emulator translates a page anew after each breakpoint. */
#define SCENARIO \
    __attribute__((section(".text.unlikely.scenarios"), aligned(4096), noinline)) static void

SCENARIO nothing(void)
{
    KEEP_FRAME();
}

SCENARIO compiled(void)
{
    subject();
    KEEP_FRAME();
}

SCENARIO by_hand(void)
{
    cfa_in_register(nothing);
    cfa_by_expression(nothing);
    wrong_epilogue(nothing);
    KEEP_FRAME();
}

SCENARIO kernel(void)
{
    no_cfi_kernel(nothing);
    KEEP_FRAME();
}

SCENARIO loading(void)
{
    CHECK(dlopen(library_path, RTLD_LAZY));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*volatile run)(void);
    } scenarios[] = {
        {"compiled", compiled}, {"by-hand", by_hand}, {"kernel", kernel}, {"loading", loading}};
    CHECK(argc == 3 && hd_modules_start());
    size_t scenario = 0;
    while (strcmp(scenarios[scenario].name, argv[1]) != 0)
        CHECK(++scenario < HD_COUNT(scenarios));
    library_path = argv[2];
    stack = own_stack();
    walker = hd_walker_create();
    handler_walker = hd_walker_create();
    blocked_walker = hd_walker_create();
    if (scenarios[scenario].run == compiled)
        CHECK((*(void **)&subject = dlsym(dlopen(library_path, RTLD_LAZY), "subject")));
    static char signal_stack[1 << 17]; /* so that stale frames stay as the snapshot left them */
    CHECK(!sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL));
    handle(SIGTRAP, on_step);
    plant(0, (uintptr_t)scenarios[scenario].run);
    scenarios[scenario].run();
    printf("steps %ld wrong %ld incomplete %ld calls %ld blocked_wrong %ld blocked_incomplete %ld "
           "blocked_cut %ld signed_returns %ld\n",
           counts.steps, counts.wrong, counts.incomplete, counts.calls, counts.blocked_wrong,
           counts.blocked_incomplete, counts.blocked_cut, counts.signed_returns);
    return 0;
}
