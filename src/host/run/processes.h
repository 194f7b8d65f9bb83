/* Which processes run on this host, and whose processes this one can see. Each system's folder has
 * its own. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A host's name says little: containers have their own, and two hosts may share one. */
#define HD_BOOT_ID_BYTES 40
typedef struct {
    char boot_id[HD_BOOT_ID_BYTES];         /* of the running kernel; empty if it is not known */
    uint64_t pid_namespace, user_namespace; /* 0 where the system has none */
} hd_place;

hd_place hd_place_here(void);

/* Would hd_find_by_variable find any of this user's processes that run there? */
bool hd_place_is_in_sight(const hd_place *place);

/* A process that was started with `setting`, as in "NAME=value", in its environment. 0 if there is
 * none, and -1 if looking has failed. */
pid_t hd_find_by_variable(const char *setting);

/* For the systems' files: `list` has `size` bytes of texts, each ended by a zero. */
static inline bool hd_texts_hold(const char *list, size_t size, const char *text)
{
    for (const char *next = list; next < list + size; next += strlen(next) + 1) {
        if (strcmp(next, text) == 0)
            return true;
    }
    return false;
}
