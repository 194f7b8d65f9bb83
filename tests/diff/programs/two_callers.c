/* FACTOR [leaks]: two callers share a kernel, and the right one asks it for FACTOR times as much.
 */
#include "support/work.h"

#include <stdlib.h>

#define SECONDS 0.3

void *volatile kept;

KEPT static void leaf(double seconds)
{
    work(seconds);
}

KEPT static void kernel(double seconds)
{
    leaf(seconds);
    kept = NULL;
}

KEPT static void via_left(void)
{
    kernel(SECONDS);
    kept = NULL;
}

KEPT static void via_right(double factor)
{
    kernel(factor * SECONDS);
    kept = NULL;
}

int main(int argc, char **argv)
{
    for (int i = 0; argc > 2 && i < 10; i++)
        kept = malloc(1000);
    via_left();
    via_right(argc > 1 ? strtod(argv[1], NULL) : 1);
    return 0;
}
