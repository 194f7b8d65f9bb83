#include "inject/runtime/monitor_thread.h"

#include "core/base/attributes.h"
#include "core/os/linux/call_filter.h"
#include "core/os/linux/syscall.h"
#include "core/os/memory.h"
#include "core/os/task.h"
#include "inject/runtime/libc_thread.h"
#include "inject/runtime/linux/clone.h"

#include <errno.h>
#include <link.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define STACK_BYTES (512 << 10)
#define LARGEST_PAGE_BYTES (64 << 10)
/* Room for libc's descriptor of a thread, or for the thread-locals that it keeps for dlopen. */
#define MARGIN_BYTES (8 << 10)
/* Near its limit, the user's last tasks are the program's. */
#define SPARED_TASKS 32
#define SPARED_TASKS_DIVISOR 4

/* Those of libc's own threads, which are all that emulators and sandboxes accept. */
#define CLONE_FLAGS                                                                     \
    (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | \
     CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID)

#ifdef __aarch64__
#define LOCALS_LIE_BELOW false
#else
#define LOCALS_LIE_BELOW true
#endif

/* The thread-locals of all libraries have their places, as zeroes, since a sanitizer's wrapper of
 * memchr uses its own. Only heddle's have their first values. */
static struct {
    size_t all_bytes;
    ptrdiff_t offset; /* of heddle's, from the thread pointer */
    const void *image;
    size_t image_bytes, bytes;
} locals;

/* The child of a fork has a copy of the memory, and uses it for its own monitor. */
static char *stack_top, *thread_pointer;
static _Atomic uint32_t is_alive;
static _Atomic int32_t *own_tid;
static bool is_shown;
static void (*routine)(void);
static const hd_call_filter *inherited_filter;

/* Old loaders do not say where a library's thread-locals start. This one's place among their first
 * values tells. */
static _Thread_local uint64_t landmark = 0x6b72616d646e616c;

static void note_own_locals(const char *image, const ElfW(Phdr) * segment)
{
    const char *found = memmem(image, segment->p_filesz, &landmark, sizeof landmark);
    if (!found)
        return;
    locals.offset =
        (ptrdiff_t)((uintptr_t)&landmark - (uintptr_t)hd_thread_pointer()) - (found - image);
    locals.image = image;
    locals.image_bytes = segment->p_filesz;
    locals.bytes = segment->p_memsz;
}

static int note_locals(struct dl_phdr_info *library, __attribute__((unused)) size_t size,
                       __attribute__((unused)) void *unused)
{
    const ElfW(Phdr) *of_locals = NULL;
    bool is_own = false;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_TLS)
            of_locals = segment;
        if (segment->p_type == PT_LOAD)
            is_own |=
                (uintptr_t)&locals - (library->dlpi_addr + segment->p_vaddr) < segment->p_memsz;
    }
    if (of_locals)
        locals.all_bytes += of_locals->p_memsz + of_locals->p_align;
    if (of_locals && is_own)
        note_own_locals((const char *)(library->dlpi_addr + of_locals->p_vaddr), of_locals);
    return 0;
}

void hd_monitor_thread_prepare(void)
{
    dl_iterate_phdr(note_locals, NULL);
}

void hd_monitor_thread_show(void)
{
    is_shown = true;
}

static bool map_memory(void)
{
    /* The loader may have left more room than the libraries ask for. */
    size_t reach = (size_t)(locals.offset < 0 ? -locals.offset : locals.offset) + locals.bytes;
    size_t room = (HD_MAX(locals.all_bytes, reach) / MARGIN_BYTES + 2) * MARGIN_BYTES;
    char *memory = hd_os_map(LARGEST_PAGE_BYTES + STACK_BYTES + room + MARGIN_BYTES);
    if (!memory)
        return false;
    HD_SYSCALL(mprotect, memory, LARGEST_PAGE_BYTES, PROT_NONE);
    stack_top = memory + LARGEST_PAGE_BYTES + STACK_BYTES;
    thread_pointer = stack_top + (LOCALS_LIE_BELOW ? room : MARGIN_BYTES);
    return true;
}

static void reset_locals(void)
{
    memset(thread_pointer + locals.offset, 0, locals.bytes);
    memcpy(thread_pointer + locals.offset, locals.image, locals.image_bytes);
    if (!LOCALS_LIE_BELOW)
        return;
    /* On x86-64 the first and third words point to themselves, and the sixth is the canary. */
    uintptr_t *words = (uintptr_t *)thread_pointer;
    words[0] = words[2] = (uintptr_t)words;
    words[5] = ((const uintptr_t *)hd_thread_pointer())[5];
}

/* Only the kernel knows how many tasks the user has, so it is asked under a lower limit. */
static bool lower_task_limit(struct rlimit *kept)
{
    if (HD_SYSCALL(prlimit64, 0, RLIMIT_NPROC, 0, kept) < 0 || kept->rlim_cur == RLIM_INFINITY)
        return false;
    struct rlimit lower = *kept;
    lower.rlim_cur -= HD_MIN(lower.rlim_cur / SPARED_TASKS_DIVISOR, SPARED_TASKS);
    return HD_SYSCALL(prlimit64, 0, RLIMIT_NPROC, &lower, 0) == 0;
}

static void begin(void)
{
    hd_call_filters_end_at(inherited_filter);
    routine();
}

int hd_monitor_thread_start(void (*run)(void), _Atomic int32_t *tid, bool is_modest)
{
    if (hd_call_filters_judge(&(hd_system_call){SYS_clone, {CLONE_FLAGS}}) == HD_CALL_PUNISHED)
        return -EPERM;
    routine = run;
    inherited_filter = hd_latest_call_filter;
    own_tid = tid;
    if (is_shown)
        return hd_libc_thread_start(begin, tid);
    if (!locals.bytes || (!stack_top && !map_memory()))
        return -ENOMEM;
    reset_locals();
    struct rlimit kept = {0};
    bool is_lowered = is_modest && lower_task_limit(&kept);
    is_alive = true;
    long result = hd_clone_thread(CLONE_FLAGS, stack_top, tid, &is_alive, thread_pointer, begin);
    if (is_lowered)
        HD_SYSCALL(prlimit64, 0, RLIMIT_NPROC, &kept, 0);
    return (int)HD_MIN(result, 0);
}

void hd_monitor_thread_join(void)
{
    if (is_shown)
        hd_libc_thread_join();
    while (is_alive)
        HD_SYSCALL(futex, &is_alive, FUTEX_WAIT, true);
    hd_os_await_thread_end(*own_tid);
}
