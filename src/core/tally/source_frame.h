/* An interpreter's frames in a segment. Signal-safe. */
#pragma once

#include "core/tally/texts.h"
#include "core/tally/tree.h"

/* Equal arguments give the same frame; 0 when there is no room. */
static inline hd_frame hd_source_frame(hd_tree *tree, hd_texts *texts, hd_frame_kind kind,
                                       const char *name, const char *file, uint32_t line)
{
    /* Code that is made at run time has names without end. */
    hd_text_id name_id = hd_texts_add_label(texts, name);
    hd_text_id file_id = hd_texts_add_label(texts, *file ? file : "<unknown>");
    if (!name_id || !file_id)
        return 0;
    hd_node_id place =
        hd_tree_child(tree, HD_NODE_ROOT, hd_frame_of_kind(HD_FRAME_NATIVE, file_id, line));
    return place & HD_NODE_OTHER ? 0 : hd_frame_of_kind(kind, name_id, place);
}
