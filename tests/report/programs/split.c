/* gcc moves all but the first test of `solve` into solve.part.0, which `solve` then calls. */
#include "support/work.h"

#include <stdio.h>

volatile int wanted = 1;

int solve(int count)
{
    if (__builtin_expect(!count, 1))
        return 0;
    for (int i = 0; i < count; i++) {
        work(0.02);
        printf("%d of %d\n", i, count);
        work(0.02);
        printf("%d are left\n", count - i);
    }
    return count;
}

int main(void)
{
    return solve(wanted) + solve(wanted) - 2;
}
