#include "host/checks/check_findings.h"

hd_id hd_merge_fault_path(hd_merge *merge, hd_node_id node)
{
    const hd_paths *paths = merge->job->paths;
    hd_id path = node == HD_NODE_ROOT ? 0 : hd_naming_path(merge->naming, node);
    for (; path; path = hd_paths_path(paths, path)->parent) {
        const hd_site *site = hd_paths_site(paths, hd_paths_path(paths, path)->site);
        if (hd_paths_function(paths, site->function)->kind != HD_FUNCTION_MARKER)
            break;
    }
    return path;
}

struct Dwarf *hd_merge_frame_dwarf(hd_merge *merge, hd_frame frame)
{
    hd_symbol_file *file = hd_naming_file(merge->naming, frame);
    return file ? hd_symbol_file_dwarf(file) : NULL;
}
