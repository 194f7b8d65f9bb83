#include "core/os/peek.h"

#include "core/os/linux/syscall.h"
#include "core/os/task.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/uio.h>

static atomic_bool kernel_copy_is_barred, caller_is_alone;

void hd_peek_set_alone(bool is_alone)
{
    caller_is_alone = is_alone;
}

/* Requeuing no waiters does nothing but compare the word, and every filter allows futex. */
static long compare_in_kernel(uintptr_t address, uint32_t value)
{
    uint32_t unwatched = 0;
    return HD_SYSCALL(futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &unwatched, value);
}

bool hd_peek_readable(uintptr_t address)
{
    long result = compare_in_kernel(address & ~(uintptr_t)3, 0);
    return result == 0 || result == -EAGAIN;
}

bool hd_peek_equals(uintptr_t address, uint32_t value)
{
    return compare_in_kernel(address, value) == 0;
}

bool hd_peek_copy_is_atomic(void)
{
    /* A filter may answer process_vm_readv by killing us, and may be installed at any time. */
    if (!kernel_copy_is_barred && hd_os_calls_are_filtered())
        kernel_copy_is_barred = true;
    return !kernel_copy_is_barred;
}

static bool check_and_copy(void *copy, uintptr_t address, size_t size)
{
    if (address + size < address)
        return false;
    for (uintptr_t at = address; at < address + size; at = (at | (HD_PEEK_PAGE - 1)) + 1) {
        if (!hd_peek_readable(at))
            return false;
    }
    memcpy(copy, (const void *)address, size);
    return true;
}

bool hd_peek_copy(void *copy, uintptr_t address, size_t size)
{
    if (!caller_is_alone && hd_peek_copy_is_atomic()) {
        struct iovec to = {copy, size}, from = {(void *)address, size};
        /* The thread's id, because the process's is useless once the first thread has ended. */
        long copied = HD_SYSCALL(process_vm_readv, HD_SYSCALL(gettid), &to, 1, &from, 1, 0);
        if (copied >= 0 || copied == -EFAULT || copied == -ENOMEM)
            return copied == (long)size;
        kernel_copy_is_barred = true;
    }
    return check_and_copy(copy, address, size);
}
