#include "host/checks/check_findings.h"

hd_id hd_merge_fault_path(hd_merge *merge, hd_node_id node)
{
    const hd_paths *paths = merge->job->paths;
    hd_id path = node == HD_NODE_ROOT ? 0 : hd_naming_path(merge->naming, node);
    while (path && hd_path_function(paths, path)->kind == HD_FRAME_MARKER)
        path = hd_paths_path(paths, path)->parent;
    return path;
}

struct Dwarf *hd_merge_frame_dwarf(hd_merge *merge, hd_frame frame)
{
    hd_symbol_file *file = hd_naming_file(merge->naming, frame);
    return file ? hd_symbol_file_dwarf(file) : NULL;
}
