/* A supervisor is a `heddle run`: the one of a whole job, or one of each rank. It leaves a record
 * of itself in the run's folder, from which another command can tell whether it has died. */
#pragma once

#include "host/run/system.h"

#define HD_HOST_NAME_BYTES 72

typedef struct {
    int32_t count; /* of the run's supervisors, or 0 if the launcher does not say */
    int32_t pid;
    uint64_t birth; /* tells it from a later process with its id */
    hd_namespaces namespaces;
    char host[HD_HOST_NAME_BYTES];
    uint64_t live_device, live_inode; /* a container has a /dev/shm of its own at the same path */
    char live_folder[];
} hd_supervisor;

/* False if that rank has joined before. The supervisor of a whole job is rank 0 of 1. */
bool hd_supervisor_join(const char *folder, int32_t rank, int32_t count);

/* To be freed. NULL if that rank has not joined, or its record cannot be read. */
hd_supervisor *hd_supervisor_read(const char *folder, int32_t rank);

/* These two are for a supervisor whose namespaces are in sight. */
bool hd_supervisor_is_seen_alive(const hd_supervisor *supervisor);
bool hd_supervisor_live_folder_is_in_sight(const hd_supervisor *supervisor);
