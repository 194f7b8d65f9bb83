#include "host/attach/sample/perf_ring.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STACK_BYTES (30 << 10)
/* Any user may lock 516 kB for each processor. */
#define RING_BYTES (256 << 10)

struct hd_perf_ring {
    struct perf_event_mmap_page *page;
    size_t page_bytes;
    bool sees_kernel;
    uint64_t lost;
};

static int open_event(pid_t thread, uint64_t period_ns, bool sees_kernel)
{
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = period_ns,
                                    .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                    .sample_regs_user = hd_sampled_register_mask,
                                    .sample_stack_user = STACK_BYTES,
                                    .exclude_kernel = !sees_kernel,
                                    .exclude_hv = 1};
    return (int)syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

hd_perf_ring *hd_perf_ring_open(pid_t thread, uint64_t period_ns)
{
    int event = open_event(thread, period_ns, true);
    hd_perf_ring ring = {.page_bytes = (size_t)sysconf(_SC_PAGESIZE), .sees_kernel = event >= 0};
    if (!ring.sees_kernel && (event = open_event(thread, period_ns, false)) < 0)
        return NULL;
    ring.page =
        mmap(NULL, ring.page_bytes + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    /* The mapping keeps the event alive, so a process of many threads takes no descriptors. */
    close(event);
    return ring.page == MAP_FAILED ? NULL : g_memdup2(&ring, sizeof ring);
}

void hd_perf_ring_close(hd_perf_ring *ring)
{
    if (ring)
        munmap(ring->page, ring->page_bytes + RING_BYTES);
    g_free(ring);
}

bool hd_perf_ring_sees_kernel(const hd_perf_ring *ring)
{
    return ring->sees_kernel;
}

/* Returns the position after what it has copied. */
static uint64_t copy_out(const hd_perf_ring *ring, uint64_t at, void *copy, size_t size)
{
    const char *data = (const char *)ring->page + ring->page_bytes;
    size_t first = MIN(size, RING_BYTES - at % RING_BYTES);
    memcpy(copy, data + at % RING_BYTES, first);
    memcpy((char *)copy + first, data, size - first);
    return at + size;
}

/* The kind of the registers and their values, then the stack's room, its bytes and their number. */
static bool read_sample(const hd_perf_ring *ring, uint64_t at, hd_capture *capture)
{
    uint64_t kind, words[HD_THREAD_REGISTERS + 1], room, size;
    at = copy_out(ring, at, &kind, sizeof kind);
    if (kind != PERF_SAMPLE_REGS_ABI_64)
        return false;
    at = copy_out(ring, at, words, __builtin_popcountll(hd_sampled_register_mask) * sizeof *words);
    at = copy_out(ring, at, &room, sizeof room);
    if (room == 0 || room > STACK_BYTES)
        return false;
    copy_out(ring, at + room, &size, sizeof size);
    hd_capture_clear(capture);
    capture->registers = hd_registers_from_sample(words);
    capture->stack_start = capture->registers.sp;
    capture->stack_size = MIN(size, room);
    capture->stack = g_malloc(capture->stack_size + 1);
    copy_out(ring, at, capture->stack, capture->stack_size);
    capture->taken = capture->is_stale = true;
    return true;
}

bool hd_perf_ring_take(hd_perf_ring *ring, hd_capture *capture, hd_perf_tick *tick)
{
    bool found = false;
    while (!found &&
           ring->page->data_tail < __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE)) {
        struct perf_event_header header;
        uint64_t start = ring->page->data_tail, id_and_count[2];
        uint64_t at = copy_out(ring, start, &header, sizeof header);
        if (header.type == PERF_RECORD_LOST) {
            copy_out(ring, at, id_and_count, sizeof id_and_count);
            ring->lost += id_and_count[1];
        }
        *tick = (hd_perf_tick){.in_kernel = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
                                            PERF_RECORD_MISC_KERNEL,
                               .lost = ring->lost};
        found = header.type == PERF_RECORD_SAMPLE && read_sample(ring, at, capture);
        __atomic_store_n(&ring->page->data_tail, start + header.size, __ATOMIC_RELEASE);
    }
    ring->lost = found ? 0 : ring->lost;
    return found;
}
