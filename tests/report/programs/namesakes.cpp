// Functions that share a name, and some that really call themselves. The test builds this file a
// second time under another name, with SECOND.
#include "support/work.h"

void elsewhere();

#ifdef SECOND
KEPT static void helper()
{
    work(0.04);
}

KEPT void elsewhere()
{
    helper();
}
#else
KEPT void step(double seconds)
{
    work(seconds);
}

KEPT void step(int milliseconds)
{
    step(milliseconds / 1000.0);
}

__attribute__((always_inline)) static inline void inlined(double seconds)
{
    work(seconds);
}

__attribute__((always_inline)) static inline void inlined(int milliseconds)
{
    inlined(milliseconds / 1000.0);
}

KEPT static void helper()
{
    work(0.04);
    elsewhere();
}

KEPT void descend(int depth) // NOLINT(misc-no-recursion)
{
    if (depth)
        descend(depth - 1);
    else
        work(0.04);
}

int main()
{
    step(40);
    inlined(40);
    helper();
    descend(3);
}
#endif
