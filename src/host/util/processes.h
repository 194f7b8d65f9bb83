/* The processes of this host, as core/os/processes.h finds them, in GLib's containers. */
#pragma once

#include "core/os/processes.h"

#include <glib.h>
#include <sys/types.h>

/* A process's arguments or environment; empty if they cannot be read. */
GStrv hd_process_words(pid_t pid, hd_process_texts which);

/* Who is whose child, at one moment. */
typedef GHashTable hd_pid_tree;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_pid_tree, g_hash_table_unref)

/* Leaves out this process, and those that have ended. */
hd_pid_tree *hd_pid_tree_read(void);

/* pid_t: all processes. */
GArray *hd_pid_tree_all(hd_pid_tree *tree);

/* pid_t: `root` and all below it, those nearer to it first. */
GArray *hd_pid_tree_below(hd_pid_tree *tree, pid_t root);
GArray *hd_pid_tree_children(hd_pid_tree *tree, pid_t parent);
