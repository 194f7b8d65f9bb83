#include "host/cli/darwin/missing_command.h"

HD_MISSING_COMMAND(attach, "Use `sample PID`, or start the job with `heddle run`.");
