#include "host/cli/darwin/missing_command.h"

HD_MISSING_COMMAND(site, "Start each job with `heddle run`.");
