/* stacks SCENARIO: builds an unusual stack, walks it, and prints each walk as a line. */
#include "assembly.h"
#include "walking.h"

#include <alloca.h>
#include <sys/mman.h>
#include <ucontext.h>

#define PAGE 4096

static hd_walker *walker;
static hd_stack_bounds stack;
static uint32_t limit = HD_WALK_DEPTH_MAX;
static hd_walk last;

HD_NOINLINE void look(void)
{
    hd_registers registers;
    hd_registers_here(&registers);
    last = hd_walker_walk_innermost(walker, &registers, stack, limit);
}

HD_NOINLINE void descend(int levels)
{
    if (levels > 1)
        descend(levels - 1);
    else
        look();
    KEEP_FRAME();
}

static void *on_large_stack(void *unused)
{
    stack = own_stack();
    static const int depths[] = {10000, 10000, 100000, 90000, 200000, 3};
    for (size_t i = 0; i < HD_COUNT(depths); i++) {
        descend(depths[i]);
        printf("%d %u %u\n", last.complete, last.depth, last.unchanged);
    }
    return unused;
}

void deep(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 32 << 20);
    CHECK(pthread_create(&thread, &attributes, on_large_stack, NULL) == 0);
    pthread_join(thread, NULL);
}

void innermost(void)
{
    limit = 3;
    descend(9);
    print_walk(last);
}

void missing_cfi(void)
{
    no_cfi_frame_pointer(look);
    print_walk(last);
    KEEP_FRAME();
}

void guard_page(void)
{
    char *guard = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *pointers[] = {guard, guard + PAGE - 12, NULL, (void *)-8L, (char *)stack.high - 4};
    for (size_t i = 0; i < HD_COUNT(pointers); i++) {
        no_cfi_bad_frame_pointer(look, pointers[i]);
        print_walk(last);
    }
}

/* Makes a frame, and calls its argument. */
#ifdef __aarch64__
static const uint32_t code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#define CALL_END 12
#else
static const char code[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
#define CALL_END 6
#endif

void generated(void)
{
    void (*function)(void (*)(void));
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *(void **)&function = memcpy(page, code, sizeof code);
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    function(look);
    CHECK(last.frames[last.depth - 2].frame ==
          hd_frame_make(HD_MODULE_NONE, (uintptr_t)page + CALL_END - 1));
    print_walk(last);
    KEEP_FRAME();
}

void in_coroutine(void)
{
    descend(2);
    KEEP_FRAME();
}

void coroutine(void)
{
    static char memory[1 << 16];
    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = memory, .ss_size = sizeof memory};
    inner.uc_link = &outer;
    makecontext(&inner, in_coroutine, 0);
    swapcontext(&outer, &inner);
    print_walk(last);
}

static char signal_stack[1 << 16];

/* Also prints how many bytes of stack the walk took. */
void on_signal(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    look();
    size_t untouched = 0;
    while (signal_stack[untouched] == 0)
        untouched++;
    print_walk(last);
    printf("%zu\n",
           (size_t)(last.frames[last.depth - 1].cfa - (uintptr_t)&signal_stack[untouched]));
    if (number == SIGSEGV)
        exit(0);
}

static void catch_on_signal_stack(int number)
{
    CHECK(sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL) ==
          0);
    handle(number, on_signal);
}

void raiser(void)
{
    raise(SIGUSR1);
    KEEP_FRAME();
}

void in_handler(void)
{
    catch_on_signal_stack(SIGUSR1);
    cfa_by_expression(raiser);
    KEEP_FRAME();
}

void null_call(void)
{
    catch_on_signal_stack(SIGSEGV);
    cfa_in_register(NULL);
    KEEP_FRAME();
}

/* Registers of no sense, over a stack that is full of return addresses and pointers into itself. */
void nonsense(void)
{
    uintptr_t words[512];
    const hd_module *libc = hd_module_find((uintptr_t)dlsym(RTLD_NEXT, "qsort"));
    long frames = 0;
    srandom(1);
    for (int round = 0; round < 20000; round++) {
        for (size_t i = round ? (size_t)random() % 512 : 0, n = 0; n < (round ? 8 : 512); n++) {
            uintptr_t choices[] = {libc->start + random() % (libc->end - libc->start),
                                   (uintptr_t)words + random() % sizeof words / 4 * 4,
                                   (uintptr_t)random() << random() % 34};
            words[(i + n) % 512] = choices[random() % 3];
        }
        hd_registers registers = {.known = HD_REGISTER_BIT(HD_REGISTER_COUNT) - 1};
        for (int number = 0; number < HD_REGISTER_COUNT; number++)
            registers.value[number] = words[random() % 512];
        if (round % 8 == 0)
            hd_registers_from_blocked(&registers, hd_registers_pc(&registers), (uintptr_t)words);
        /* Wild stack pointers get no bounds: those promise that all above them is readable. */
        bool is_near = hd_registers_sp(&registers) - (uintptr_t)words < sizeof words;
        frames += hd_walker_walk(walker, &registers, is_near ? stack : (hd_stack_bounds){0}).depth;
    }
    printf("%ld\n", frames);
}

/* A random path through frames of the same size, so that stale slots often look right. */
static long walks, frames_unchanged;
static void wander(int levels);

static HD_NOINLINE void compare_with_new_walker(void)
{
    static hd_stack_frame before[256];
    hd_walk previous = {.frames = before, .depth = last.depth};
    memcpy(before, last.frames, last.depth * sizeof *before);
    hd_registers registers;
    hd_registers_here(&registers);
    hd_walker *fresh = hd_walker_create();
    hd_walk truth = hd_walker_walk(fresh, &registers, stack);
    last = hd_walker_walk(walker, &registers, stack);
    CHECK(last.complete && last.depth == truth.depth && same_frames(last, truth, truth.depth));
    CHECK(same_frames(last, previous, last.unchanged));
    CHECK(!same_frames(last, previous, last.unchanged + 1));
    hd_walker_destroy(fresh);
    walks++;
    frames_unchanged += last.unchanged;
}

#define WAY(name, bytes)                                     \
    static HD_NOINLINE void name(int levels)                 \
    {                                                        \
        void *room = bytes;                                  \
        wander(levels);                                      \
        __asm__ volatile("# " #name ::"r"(room) : "memory"); \
    }
WAY(left, NULL)
WAY(right, NULL)
WAY(stretchy, alloca(1 + random() % 4 * 16))

static HD_NOINLINE void wander(int levels)
{
    static void (*const ways[])(int) = {left, right, stretchy};
    for (int turn = 0; turn < 2 && levels > 0; turn++)
        ways[random() % 3](levels - 1);
    if (levels == 0 && random() % 3 == 0)
        compare_with_new_walker();
    KEEP_FRAME();
}

void reuse(void)
{
    look();
    for (unsigned seed = 0; seed < 600; seed++) {
        srandom(seed);
        wander(2 + seed % 5);
    }
    printf("%ld %ld\n", walks, frames_unchanged);
}

int main(int argc, char **argv)
{
    void (*scenario)(void);
    CHECK(argc == 2 && hd_modules_start() && (*(void **)&scenario = dlsym(RTLD_DEFAULT, argv[1])));
    walker = hd_walker_create();
    stack = own_stack();
    scenario();
    return 0;
}
