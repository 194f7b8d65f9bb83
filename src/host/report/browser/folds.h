/* A call tree whose nodes fold and unfold, with a cursor. It knows nothing of terminals. */
#pragma once

#include "host/query/call_tree.h"

typedef struct {
    hd_id node;
    uint32_t depth;
} hd_fold_row;

typedef struct {
    const hd_call_tree *tree;
    bool *open;   /* by node */
    GArray *rows; /* hd_fold_row: the nodes that show */
    guint cursor; /* a row */
} hd_folds;

/* The tree must have a node below its root. All is folded at first. */
hd_folds *hd_folds_new(const hd_call_tree *tree);
void hd_folds_free(hd_folds *folds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_folds, hd_folds_free)

hd_id hd_folds_node(const hd_folds *folds);
void hd_folds_move(hd_folds *folds, int64_t rows);

/* Each acts on the cursor's node. If that is unfolded or folded already, the cursor goes to its
 * first child or to its parent. */
void hd_folds_unfold(hd_folds *folds);
void hd_folds_fold(hd_folds *folds);
void hd_folds_toggle(hd_folds *folds);

/* Follows the costliest calls down to where a function's own time outweighs them. */
void hd_folds_follow_hot_path(hd_folds *folds);

/* Goes to the next or previous node whose name holds `text` in any letter case, going round. */
bool hd_folds_search(hd_folds *folds, const char *text, bool backwards);
