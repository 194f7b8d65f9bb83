/* libheddle-kernel-calls.so, which is preloaded only where ticks miss the kernel.
 *
 * A program may have a `send` or a `read` of its own. So each name has libc's version and is not
 * the default one, and only a reference that the linker has bound to libc finds it. */
#include "inject/sample/linux/kernel_calls.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` has its own. */
#define DEFINE_JUMP(type, name, parameters, arguments) \
    HD_EXPORT type jump_##name parameters;             \
    type jump_##name parameters                        \
    {                                                  \
        return heddle_kernel_call_##name arguments;    \
    }                                                  \
    __asm__(".symver jump_" #name ", " #name "@" HD_LIBC_VERSION);
/* NOLINTEND(bugprone-macro-parentheses) */
KERNEL_CALLS(DEFINE_JUMP)
STREAM_CALLS(DEFINE_JUMP)
