#include "host/util/subprocess_setup.h"

#include <signal.h>
#include <sys/personality.h>
#include <sys/prctl.h>

void hd_end_with_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

void hd_fix_addresses(void)
{
    personality((unsigned)personality(0xffffffff) | ADDR_NO_RANDOMIZE);
}
