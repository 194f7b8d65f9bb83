/* What is the same on every processor. The rest is in the processors' folders. */
#include "host/attach/read/machine.h"

#include <sys/socket.h>
#include <sys/syscall.h>

#ifndef SYS_io_uring_enter
#define SYS_io_uring_enter 426 /* since Linux 5.1 */
#endif

bool hd_stop_cuts_call_short(long number, const uint64_t arguments[HD_SYSCALL_ARGUMENTS])
{
    switch (number) {
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_recvmmsg:
    case SYS_sendfile:
    case SYS_splice:
    case SYS_io_getevents:
    case SYS_io_uring_enter:
    case SYS_close:
        return true;
    case SYS_recvfrom:
        return arguments[3] & MSG_WAITALL;
    case SYS_recvmsg:
        return arguments[2] & MSG_WAITALL;
    default:
        return false;
    }
}
