/* Turns a process's frames and nodes into the job's named paths. Each address is looked up once,
 * however many processes have it. */
#pragma once

#include "host/segment/image.h"
#include "host/segment/path_table.h"

typedef struct hd_naming hd_naming;

/* Adds paths to `job`, and a notice for each module that cannot be read. `symbols` stay the
 * caller's. A worker other than the leader reads no debug data, and gives NULL. */
hd_naming *hd_naming_new(hd_job *job, hd_symbols *symbols);
hd_path_table *hd_naming_path_table(hd_naming *naming);
void hd_naming_free(hd_naming *naming);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_naming, hd_naming_free)

/* The calls below refer to this image, which must live until the next is chosen. */
void hd_naming_use(hd_naming *naming, hd_segment_image *image);

/* The path of a node. One that the image does not have gives "[other]". */
hd_id hd_naming_path(hd_naming *naming, hd_node_id node);

/* The path that continues `parent`, which may be 0, with a frame and the calls inlined at it. */
hd_id hd_naming_extend(hd_naming *naming, hd_id parent, hd_frame frame);

/* The site of a call of MPI: its innermost line that is not in the inlined C++ bindings. */
hd_id hd_naming_mpi_site(hd_naming *naming, hd_frame frame);

/* The file that holds a frame's code, or NULL. Only a leader may ask. */
hd_symbol_file *hd_naming_file(hd_naming *naming, hd_frame frame);
