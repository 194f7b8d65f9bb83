#include "inject/check/cuda/suspects.h"

#include "core/os/spin_lock.h"

#include <stdatomic.h>
#include <string.h>

#define SUSPECTS_MAX 128

typedef struct {
    hd_node_id path;
    hd_cuda_queue queue;
    uint64_t number; /* of its latest launch, from 1 */
} suspect;

static heddle_spinlock lock;
static suspect suspects[SUSPECTS_MAX]; /* the oldest first */
static uint32_t count;
static _Atomic uint64_t launches;
static uint64_t latest_forgotten;

uint64_t hd_cuda_launch_count(void)
{
    return launches;
}

static void remove_at(uint32_t index)
{
    count--;
    memmove(suspects + index, suspects + index + 1, (count - index) * sizeof *suspects);
}

void hd_cuda_suspect(hd_node_id path, hd_cuda_queue queue)
{
    hd_spin_acquire(&lock);
    for (uint32_t i = count; i-- > 0;) {
        if (suspects[i].path == path && memcmp(&suspects[i].queue, &queue, sizeof queue) == 0) {
            remove_at(i);
            break;
        }
    }
    if (count == SUSPECTS_MAX) {
        latest_forgotten = suspects[0].number;
        remove_at(0);
    }
    suspects[count++] = (suspect){path, queue, ++launches};
    hd_spin_release(&lock);
}

static bool was_in(hd_cuda_queue launched, hd_cuda_queue drained)
{
    if (drained.stream != HD_CUDA_ANY)
        return launched.context == drained.context && launched.stream == drained.stream;
    return launched.context == drained.context || launched.context == HD_CUDA_ANY;
}

void hd_cuda_acquit(hd_cuda_queue queue, uint64_t launch_count)
{
    hd_spin_acquire(&lock);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (suspects[i].number > launch_count || !was_in(suspects[i].queue, queue))
            suspects[kept++] = suspects[i];
    }
    count = kept;
    if (queue.stream == HD_CUDA_ANY && latest_forgotten <= launch_count)
        latest_forgotten = 0;
    hd_spin_release(&lock);
}

void hd_cuda_acquit_all(void)
{
    hd_spin_acquire(&lock);
    count = 0;
    latest_forgotten = 0;
    hd_spin_release(&lock);
}

static bool has_later_twin(uint32_t index)
{
    for (uint32_t later = index + 1; later < count; later++) {
        if (suspects[later].path == suspects[index].path)
            return true;
    }
    return false;
}

uint32_t hd_cuda_suspects(hd_node_id *paths, uint32_t capacity, bool *is_whole)
{
    hd_spin_acquire(&lock);
    uint32_t found = 0;
    for (uint32_t i = count; i-- > 0;) {
        if (!has_later_twin(i) && found++ < capacity)
            paths[found - 1] = suspects[i].path;
    }
    *is_whole = latest_forgotten == 0;
    hd_spin_release(&lock);
    return found;
}
