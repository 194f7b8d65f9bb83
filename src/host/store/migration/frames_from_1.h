/* Format 1 told only regions and markers from code. Its other kinds are read from their names. */
#pragma once

#include "host/model/frames.h"
#include "host/store/database.h"

/* A segment of format 1 gave these module ids to all frames that were not native. */
enum {
    HD_FORMAT_1_NAMED = 0xfffd,
    HD_FORMAT_1_REGION,
    HD_FORMAT_1_MARKER
};

static inline bool hd_frame_needs_migration(hd_frame frame)
{
    return hd_frame_module(frame) >= HD_FORMAT_1_NAMED;
}

/* `text` is the segment's text whose id is the frame's offset. Appends the frame to `stack`, or
 * returns false and gives the frame that a segment of today has for it. */
bool hd_migrate_frame(hd_frame frame, const char *text, hd_named_stack *stack, hd_frame *today);

/* Appends a frame of a stored finding, which had no kind at all. `file` may be NULL. */
void hd_migrate_named_frame(hd_named_stack *stack, const char *name, const char *file,
                            uint32_t line);

/* Fills today's empty table of functions. False if the file is damaged. */
bool hd_migrate_functions(sqlite3 *database);
