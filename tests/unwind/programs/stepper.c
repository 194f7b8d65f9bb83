/* stepper SCENARIO LIBRARY: runs code under the trap flag and walks at every instruction. Each walk
 * is compared with the calls that were seen to happen, and in some snapshots with libdw's unwinder.
 */
#include "assembly.h"
#include "walking.h"

#include <alloca.h>
#include <elfutils/libdwfl.h>
#include <sched.h>
#include <sys/wait.h>

#define DEPTH_MAX 128
#define TRAP_FLAG 0x100

static hd_walker *walker, *handler_walker, *blocked_walker;
static hd_stack_bounds stack;
static hd_registers interrupted;
static Dwfl *dwfl;
static const char *library_path;
static long (*subject)(void);
static pid_t parent;
static struct {
    long steps, wrong, incomplete, like_libdw, blocked_wrong, blocked_incomplete;
} counts;

static struct {
    uintptr_t slot, return_address;
} calls[DEPTH_MAX];
static uint32_t call_count, base_depth;

/* True if the last instruction was a call. */
static bool track_calls(uintptr_t pc, uintptr_t sp)
{
    static uintptr_t last_pc, last_sp;
    while (call_count > 0 && calls[call_count - 1].slot < sp)
        call_count--;
    uintptr_t top = *(uintptr_t *)sp;
    bool called = sp == last_sp - 8 && top - last_pc - 2 < 8 && pc != top;
    if (called) {
        CHECK(call_count < DEPTH_MAX);
        calls[call_count].slot = sp;
        calls[call_count++].return_address = top;
    }
    last_pc = pc;
    last_sp = sp;
    return called;
}

static bool matches_calls(hd_walk walk)
{
    if (walk.depth != base_depth + call_count)
        return false;
    for (uint32_t i = 0; i < call_count; i++) {
        if (walk.frames[base_depth - 1 + i].address != calls[i].return_address - 1)
            return false;
    }
    return true;
}

static pid_t only_thread(Dwfl *session, void *argument, void **thread)
{
    (void)session, (void)argument, (void)thread;
    return parent;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *argument)
{
    (void)session, (void)argument;
    if (address < stack.low || address > stack.high - sizeof *word)
        return false;
    *word = *(Dwarf_Word *)address;
    return true;
}

static bool give_registers(Dwfl_Thread *thread, void *argument)
{
    (void)argument;
    return dwfl_thread_state_registers(thread, 0, HD_REGISTER_COUNT, interrupted.value);
}

static void start_libdw(void)
{
    static const Dwfl_Callbacks files = {.find_elf = dwfl_linux_proc_find_elf,
                                         .find_debuginfo = dwfl_build_id_find_debuginfo};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = only_thread,
                                                  .memory_read = read_word,
                                                  .set_initial_registers = give_registers};
    dwfl = dwfl_begin(&files);
    CHECK(dwfl_linux_proc_report(dwfl, parent) == 0 && dwfl_report_end(dwfl, NULL, NULL) == 0);
    CHECK(dwfl_attach_state(dwfl, NULL, parent, &threads, NULL));
}

static int drop_if_equal(Dwfl_Frame *frame, void *argument)
{
    hd_walk *walk = argument;
    Dwarf_Addr pc;
    bool is_exact;
    if (walk->depth == 0 || !dwfl_frame_pc(frame, &pc, &is_exact))
        return DWARF_CB_ABORT;
    /* libdw takes the signal trampoline's address as exact, and we take it as a return address. */
    uintptr_t address = walk->frames[walk->depth - 1].address;
    if (address != pc - 1 && !(is_exact && address == pc))
        return DWARF_CB_ABORT;
    walk->depth--;
    return DWARF_CB_OK;
}

static bool matches_libdw(hd_walk walk)
{
    return dwfl_getthread_frames(dwfl, parent, drop_if_equal, &walk) == 0 && walk.depth == 0;
}

static void note(long *count, bool happened, const char *what)
{
    if (!happened || ++*count > 5)
        return;
    const hd_module *module = hd_module_find(hd_registers_pc(&interrupted));
    fprintf(stderr, "%s at %s+%#lx\n", what, module ? module->path : "",
            hd_registers_pc(&interrupted) - (module ? module->bias : 0));
}

static void on_step(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    hd_registers_from_context(&interrupted, context);
    uintptr_t pc = hd_registers_pc(&interrupted), sp = hd_registers_sp(&interrupted);
    hd_walk walk = hd_walker_walk(walker, &interrupted, stack);
    if (getpid() != parent) {
        CHECK(walk.complete && walk.depth <= 2);
        return;
    }
    if (counts.steps++ == 0)
        base_depth = walk.depth;
    bool called = track_calls(pc, sp);
    note(&counts.wrong, !walk.rooted || !matches_calls(walk), "wrong");
    note(&counts.incomplete, !walk.complete, "incomplete");
    counts.like_libdw += dwfl && matches_libdw(walk);

    /* A thread may fall asleep below any call. */
    hd_registers other;
    hd_registers_from_blocked(&other, pc, sp);
    hd_walk blocked = hd_walker_walk(blocked_walker, &other, stack);
    note(&counts.blocked_wrong, called && blocked.complete && !matches_calls(blocked),
         "wrong if blocked");
    counts.blocked_incomplete += called && !blocked.complete;

    hd_registers_here(&other);
    hd_walk through_signal = hd_walker_walk(handler_walker, &other, stack);
    note(&counts.wrong,
         dwfl && !(through_signal.depth == walk.depth + 2 &&
                   same_frames(through_signal, walk, walk.depth)),
         "wrong through the signal frame");
}

/* Handles, and skips, a ud2 instruction. */
static void toggle_stepping(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_EFL] ^= TRAP_FLAG;
    registers[REG_RIP] += 2;
}

static HD_NOINLINE void step_through(void (*scenario)(void))
{
    __asm__ volatile("ud2; nop" ::: "memory");
    scenario();
    __asm__ volatile("ud2" ::: "memory");
}

static void compiled(void)
{
    subject();
}

static void by_hand(void)
{
    cfa_in_register(compiled);
    cfa_by_expression(compiled);
}

static void nothing(void)
{
}

static void epilogue(void)
{
    wrong_epilogue(nothing);
    KEEP_FRAME();
}

static void kernel(void)
{
    no_cfi_kernel(nothing);
}

static void loading(void)
{
    unload(dlopen(library_path, RTLD_LAZY));
}

static int leave_at_once(void *argument)
{
    return argument != NULL;
}

static void cloning(void)
{
    static _Alignas(16) char child_stack[1 << 16];
    int status;
    CHECK(clone(leave_at_once, child_stack + sizeof child_stack, SIGCHLD, NULL) > 0);
    CHECK(wait(&status) > 0 && status == 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
        bool asks_libdw;
    } scenarios[] = {{"compiled", compiled, true}, {"without-libdw", compiled, false},
                     {"by-hand", by_hand, true},   {"epilogue", epilogue, false},
                     {"kernel", kernel, false},    {"loading", loading, false},
                     {"cloning", cloning, false}};
    CHECK(argc == 3 && hd_modules_start());
    size_t scenario = 0;
    while (strcmp(scenarios[scenario].name, argv[1]) != 0)
        CHECK(++scenario < HD_COUNT(scenarios));
    library_path = argv[2];
    parent = getpid();
    stack = own_stack();
    walker = hd_walker_create();
    handler_walker = hd_walker_create();
    blocked_walker = hd_walker_create();
    if (scenarios[scenario].run != loading)
        CHECK((*(void **)&subject = dlsym(dlopen(library_path, RTLD_LAZY), "subject")));
    if (scenarios[scenario].asks_libdw)
        start_libdw();
    handle(SIGTRAP, on_step);
    handle(SIGILL, toggle_stepping);
    /* Where stale words lie depends on the alignment, so make that the same in each run. */
    void *padding = alloca((uintptr_t)&scenario % 4096);
    __asm__ volatile("" ::"r"(padding) : "memory");
    step_through(scenarios[scenario].run);
    printf("steps %ld wrong %ld incomplete %ld like_libdw %ld blocked_wrong %ld "
           "blocked_incomplete %ld\n",
           counts.steps, counts.wrong, counts.incomplete, counts.like_libdw, counts.blocked_wrong,
           counts.blocked_incomplete);
    return 0;
}
