/* A private folder in TMPDIR that is removed however heddle ends, be it by Ctrl-C or by SIGKILL. */
#pragma once

#include "host/util/subprocess.h"

typedef struct {
    char *path;
    hd_forked guardian; /* removes the folder if heddle dies */
} hd_scratch;

hd_scratch *hd_scratch_new(GError **error);

/* Removes the folder with all that is in it. */
void hd_scratch_free(hd_scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_scratch, hd_scratch_free)

/* Follows no links. */
void hd_remove_tree(const char *path);
