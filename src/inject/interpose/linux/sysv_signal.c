/* glibc's second kind of signal(), whose handler runs once. */
#include "core/base/attributes.h"
#include "inject/interpose/signals.h"
#include "inject/runtime/next.h"

HD_DEFINE_NEXT(sysv_signal)

/* A handler may be the first to call it. */
__attribute__((constructor)) static void find_wrapped_function(void)
{
    next_sysv_signal();
}

HD_EXPORT sighandler_t sysv_signal(int number, sighandler_t handler)
{
    if (!hd_signal_is_claimed(number) || handler == SIG_ERR)
        return next_sysv_signal()(number, handler);
    return hd_signal_set_handler(number, handler, SA_RESETHAND | SA_NODEFER);
}

/* What signal() means in a program built with -std=c11. */
HD_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return sysv_signal(number, handler);
}
