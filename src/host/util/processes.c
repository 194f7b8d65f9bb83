#include "host/util/processes.h"

#include <string.h>
#include <unistd.h>

GStrv hd_process_words(pid_t pid, hd_process_texts which)
{
    g_autofree char *text = g_malloc(HD_PROCESS_TEXTS_BYTES);
    int size = hd_os_read_process_texts(pid, which, text);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (int at = 0; at < size; at += (int)strlen(text + at) + 1)
        g_strv_builder_add(words, text + at);
    return g_strv_builder_end(words);
}

GArray *hd_pid_tree_children(hd_pid_tree *tree, pid_t parent)
{
    GArray *children = g_hash_table_lookup(tree, GINT_TO_POINTER(parent));
    if (!children) {
        children = g_array_new(FALSE, FALSE, sizeof(pid_t));
        g_hash_table_insert(tree, GINT_TO_POINTER(parent), children);
    }
    return g_array_ref(children);
}

static void add_to_tree(const hd_other_process *process, void *tree)
{
    g_autoptr(GArray) siblings = hd_pid_tree_children(tree, process->parent);
    if (process->pid != getpid())
        g_array_append_val(siblings, process->pid);
}

hd_pid_tree *hd_pid_tree_read(void)
{
    hd_pid_tree *tree = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    hd_os_each_process(add_to_tree, tree);
    return tree;
}

GArray *hd_pid_tree_below(hd_pid_tree *tree, pid_t root)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_array_append_val(found, root);
    for (guint i = 0; i < found->len; i++) {
        g_autoptr(GArray) children = hd_pid_tree_children(tree, g_array_index(found, pid_t, i));
        for (guint k = 0; k < children->len; k++) {
            /* Ids that were reused during the reading could close a loop. */
            if (g_array_index(children, pid_t, k) != root)
                g_array_append_val(found, g_array_index(children, pid_t, k));
        }
    }
    return found;
}

/* Not by way of the root: where /proc hides other users' processes, the tree has gaps. */
GArray *hd_pid_tree_all(hd_pid_tree *tree)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GList) families = g_hash_table_get_values(tree);
    for (const GList *each = families; each; each = each->next) {
        const GArray *children = each->data;
        g_array_append_vals(all, children->data, children->len);
    }
    return all;
}
