/* glibc's posix_spawn makes its exec where no wrapper sees it. These are here for their version: an
 * older one behaves differently, and is left alone. */
#include "inject/interpose/process_wrappers.h"
#include "inject/io/functions.h"

#include <sys/types.h>

#define SPAWNS(name)                                                                              \
    HD_IO_WRAPPER(int, name, 15, 0,                                                               \
                  (pid_t * child, const char *program, const void *actions,                       \
                   const void *attributes, char *const *arguments, char *const *environment))     \
    {                                                                                             \
        HD_PREPARE_ENVIRONMENT(environment);                                                      \
        return HD_IO_NEXT(name, 15)(child, program, actions, attributes, arguments, environment); \
    }

SPAWNS(posix_spawn)
SPAWNS(posix_spawnp)
