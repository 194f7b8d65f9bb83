/* The control group that holds this process, in version 1 or 2. Signal-safe. Each function opens a
 * descriptor for a moment. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HD_CGROUP_PATH_BYTES 768

typedef struct {
    int version;
    size_t mount_length; /* of the part of `folder` above which no group can be seen */
    char folder[HD_CGROUP_PATH_BYTES];
} hd_cgroup;

/* The group for a controller such as "cpu" or "memory": that of version 1 if the controller is
 * mounted there, else that of version 2, which may lack the controller's files. `root` is put
 * before each path, and is "" except for a made-up system. False if no group can be found. */
bool hd_cgroup_find(const char *root, const char *controller, hd_cgroup *group);

/* Moves to the parent, whose limits apply too. False at the top. */
bool hd_cgroup_ascend(hd_cgroup *group);

/* Reads one of the group's files, as hd_file_read_text does. */
int hd_cgroup_read(const hd_cgroup *group, const char *file, char *text, size_t capacity);

/* The number that the file starts with, or else that follows `key` on a line of its own. False if
 * there is none, as for the "max" and "-1" that stand for no limit. */
bool hd_cgroup_number(const hd_cgroup *group, const char *file, const char *key, uint64_t *number);
