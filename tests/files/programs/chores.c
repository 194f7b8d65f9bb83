/* Kinds of metadata calls, each with a cure of its own. */
#define _GNU_SOURCE
#include "support/scenario.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static char name[PATH_MAX];

DEFINE_SCENARIO(removes)
{
    for (int i = 0; i < 150000; i++) {
        snprintf(name, sizeof name, "old.%d", i);
        unlink(name);
    }
}

DEFINE_SCENARIO(rereads)
{
    for (int i = 0; i < 40000; i++)
        close(open("/proc/self/statm", O_RDONLY));
}

DEFINE_SCENARIO(resolves)
{
    close(creat("data", 0600));
    for (int i = 0; i < 50; i++)
        EXPECT(realpath("data", name) && chmod("data", 0600) == 0);
}

SCENARIOS(SCENARIO(removes), SCENARIO(rereads), SCENARIO(resolves))
