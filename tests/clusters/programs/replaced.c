/* Works, then runs its argument in a shell. Each build gives the working function another name. */
#include "support/work.h"

#include <stdio.h>
#include <stdlib.h>

KEPT static void NAME(void)
{
    work(0.15);
}

int main(int count, char **words)
{
    NAME();
    if (count > 1 && system(words[1]) != 0)
        return 1;
    return puts("done") < 0;
}
