/* Turns on the checks that `--check` names. */
#include "inject/check/faults.h"
#include "inject/interpose/startup.h"
#include "inject/runtime/service.h"

static void start(bool forked)
{
    hd_faults_start(forked ? hd_checks : hd_checks_in(hd_option(HD_OPTION_CHECK)), forked);
}

const hd_service hd_service_checks = {.process_start = start};
