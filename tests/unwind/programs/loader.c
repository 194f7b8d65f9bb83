/* loader SCENARIO open|filtered LIBRARY_A LIBRARY_B: loads and unloads two builds of plugin.cpp. */
#include "walking.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define THREADS 3

static char **libraries;
static _Thread_local hd_walker *walker;
static _Thread_local hd_stack_bounds stack;
static _Thread_local hd_walk last;
static _Thread_local volatile bool looking;

static void forbid_process_vm_readv(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){HD_COUNT(code), code}) ==
          0);
}

static void look(void)
{
    hd_registers registers;
    hd_registers_here(&registers);
    looking = true;
    last = hd_walker_walk(walker, &registers, stack);
    looking = false;
}

static const hd_module *visit(void *library)
{
    int (*plugin)(void (*)(void));
    CHECK(library && (*(void **)&plugin = dlsym(library, "plugin")));
    plugin(look);
    return hd_module_by_id(hd_frame_module(last.frames[last.depth - 2].frame));
}

static void describe(const hd_module *module)
{
    CHECK(module);
    printf("%u\t%lx\t%s\t", module->id, module->start, module->path);
    for (uint32_t i = 0; i < module->build_id_size; i++)
        printf("%02x", module->build_id[i]);
    printf("\n");
}

static void alternate(bool bracketed)
{
    for (int turn = 0; turn < 4; turn++) {
        void *library = dlopen(libraries[turn % 2], RTLD_NOW);
        if (!bracketed)
            hd_modules_drop_unloaded();
        describe(visit(library));
        CHECK(last.complete);
        if (bracketed)
            unload(library);
        else
            dlclose(library);
    }
}

void bracketed(void)
{
    alternate(true);
}

void unbracketed(void)
{
    alternate(false);
}

/* With no descriptor to spare, and in another folder than the library was opened from. */
void paths(void)
{
    void *library = dlopen(libraries[0], RTLD_NOW);
    CHECK(chdir("/") == 0 && setrlimit(RLIMIT_NOFILE, &(struct rlimit){0}) == 0);
    describe(visit(library));
    CHECK(last.complete && !hd_module_find((uintptr_t)&library));
    describe(hd_module_find((uintptr_t)paths));
    describe(hd_module_find(getauxval(AT_SYSINFO_EHDR)));
}

void namespaces(void)
{
    describe(visit(dlopen(libraries[0], RTLD_NOW)));
    describe(visit(dlmopen(LM_ID_NEWLM, libraries[0], RTLD_NOW)));
    CHECK(last.complete);
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

void cycles(void)
{
    long before = 0;
    for (int turn = 0; turn < 3000; turn++) {
        void *library = dlopen(libraries[turn % 2], RTLD_NOW);
        CHECK(visit(library)->id < 20 && last.complete);
        unload(library);
        if (turn == 100)
            before = peak_kilobytes();
    }
    printf("%ld\n", peak_kilobytes() - before);
}

static atomic_long samples, complete_samples, visits;
static atomic_bool stopping;
static _Thread_local hd_walker *sample_walker;
static struct {
    _Atomic uintptr_t pc, sp;
    hd_stack_bounds stack;
} seen[THREADS];
static _Thread_local uintptr_t thread_number;

static void on_sample(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    hd_registers registers;
    hd_registers_from_context(&registers, context);
    if (!sample_walker)
        return;
    seen[thread_number].pc = hd_registers_pc(&registers);
    seen[thread_number].sp = hd_registers_sp(&registers);
    bool complete = hd_walker_walk(sample_walker, &registers, stack).complete;
    if (looking) /* we may have interrupted the listing that would have shown the library */
        return;
    complete_samples += complete;
    samples++;
}

static void *churn_in_thread(void *first)
{
    walker = hd_walker_create();
    thread_number = (uintptr_t)first;
    seen[thread_number].stack = stack = own_stack();
    sample_walker = hd_walker_create();
    for (uintptr_t turn = (uintptr_t)first; !stopping; turn++, visits++) {
        void *library = dlopen(libraries[turn % 2], RTLD_NOW);
        const hd_module *module = visit(library);
        CHECK(!module || strcmp(module->path, libraries[turn % 2]) == 0);
        unload(library);
    }
    return NULL;
}

/* Samples threads that load, throw and unload, and also walks them from outside as they run on. */
void churn(void)
{
    pthread_t threads[THREADS];
    handle(SIGPROF, on_sample);
    for (uintptr_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, churn_in_thread, (void *)i) == 0);
    for (int turn = 0; samples < 1000 || visits < 500; turn++) {
        hd_registers registers;
        pthread_kill(threads[turn % THREADS], SIGPROF);
        usleep(50);
        hd_registers_from_blocked(&registers, seen[turn % THREADS].pc, seen[turn % THREADS].sp);
        hd_walker_walk(walker, &registers,
                       turn % 2 ? seen[turn % THREADS].stack : (hd_stack_bounds){0});
    }
    stopping = true;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld %ld\n", (long)complete_samples, (long)samples);
}

int main(int argc, char **argv)
{
    void (*scenario)(void);
    CHECK(argc == 5 && hd_modules_start() && (*(void **)&scenario = dlsym(RTLD_DEFAULT, argv[1])));
    if (strcmp(argv[2], "filtered") == 0)
        forbid_process_vm_readv();
    libraries = argv + 3;
    walker = hd_walker_create();
    stack = own_stack();
    scenario();
    return 0;
}
