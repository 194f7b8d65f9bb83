/* Works and sleeps by turns until the file `go` exists. It keeps its own account of the time that
 * it has had in `journal.RANK`, for a recording to be held against. */
#define _GNU_SOURCE
#include "support/work.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
    const char *rank = getenv("SLURM_PROCID");
    char name[32];
    snprintf(name, sizeof name, "journal.%s", rank ? rank : "0");
    int journal = open(name, O_WRONLY | O_CREAT | O_APPEND, 0600);
    double start = wall_seconds(), cpu_start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    while (access("go", F_OK) != 0 && wall_seconds() < start + 120) {
        work(0.002);
        rest(0.02);
        dprintf(journal, "%f %f\n", wall_seconds() - start,
                seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_start);
    }
    return 0;
}
