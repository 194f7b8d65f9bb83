#include "host/checks/check_findings.h"

#include "host/fault/whereabouts.h"

hd_id hd_merge_fault_path(hd_merge *merge, hd_node_id node)
{
    const hd_paths *paths = merge->job->paths;
    hd_id path = node == HD_NODE_ROOT ? 0 : hd_naming_path(merge->naming, node);
    while (path && hd_path_function(paths, path)->kind == HD_FRAME_MARKER)
        path = hd_paths_path(paths, path)->parent;
    return path;
}

hd_finding *hd_merge_finding_at(const hd_merge *merge, hd_id path, hd_finding_kind kind,
                                const hd_rank_set *ranks, const char *message)
{
    hd_finding *finding =
        hd_finding_new(kind, ranks, message, hd_snapshot_stack(merge->job->paths, path));
    finding->path = path;
    return finding;
}

struct Dwarf *hd_merge_frame_dwarf(hd_merge *merge, hd_frame frame)
{
    hd_symbol_file *file = hd_naming_file(merge->naming, frame);
    return file ? hd_symbol_file_dwarf(file) : NULL;
}
