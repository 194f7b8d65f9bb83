/* Who besides its owner may read a file, so that a copy of its text is kept from everyone else. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    enum {
        HD_AUDIENCE_OWNER,
        HD_AUDIENCE_GROUP,
        HD_AUDIENCE_EVERYONE
    } reach;
    gid_t group; /* with HD_AUDIENCE_GROUP */
} hd_audience;

/* By the file's own permissions. Whatever cannot be told counts as its owner's alone. */
hd_audience hd_audience_of_file(const char *path);

/* Those of the file's readers who may also pass through every folder above it. */
hd_audience hd_audience_of_path(const char *path);

/* Those who are in both. */
hd_audience hd_audience_shared(hd_audience first, hd_audience second);

/* Takes away what permissions a plain file gives to anyone else. False, with errno, on failure. */
bool hd_audience_impose(hd_audience audience, int file);
