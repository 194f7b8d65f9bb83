/* Loses a block in a task of the example scheduler, whose frames a plug-in agent renames. */
#include "../../../examples/scheduler/scheduler.h"

#include <stdlib.h>

static void *volatile last;

static void lose(__attribute__((unused)) void *argument)
{
    for (int i = 0; i < 8; i++)
        last = malloc(100); /* lost */
    last = NULL;
}

int main(void)
{
    scheduler_task task = {.function = lose};
    scheduler_start(1);
    scheduler_spawn(&task);
    scheduler_wait(&task);
    scheduler_stop();
    return 0;
}
