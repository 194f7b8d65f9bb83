/* A brief call and a long one in the same region. */
#include "support/work.h"

#include <heddle/heddle.h>

KEPT static void brief(void)
{
    work(0.03);
}

KEPT static void lengthy(void)
{
    work(0.09);
}

int main(void)
{
    heddle_region_begin("steps");
    brief(); /* @call */
    lengthy();
    heddle_region_end();
}
