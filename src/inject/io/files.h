/* The files that the process has used, and which of them each descriptor stands for.
 * Signal-safe and lock-free. Nothing here changes errno.
 *
 * The number of names is bounded. The files of a very large family share a record, as do the rest
 * of a very large folder, and in the end the rest of all folders. */
#pragma once

#include "core/format/io_records.h"

#include <limits.h>

/* The index of a file's record, or one of these. */
typedef uint16_t hd_file_id;
enum {
    HD_FILE_UNKNOWN,
    HD_FILE_ANY,             /* all files that found no other record */
    HD_FILE_HIDDEN = 0xffff, /* not the program's: MPI or heddle opened it for itself */
};

#define HD_RECENT_NAMES 16

/* A thread's room for making names, since its stack may be small. */
typedef struct {
    /* By a hash of the name as it was given, and of the count of changes of folder. */
    struct hd_recent_name {
        uint64_t key;
        uint32_t uses;
        hd_file_id file;
    } recent[HD_RECENT_NAMES];
    char text[PATH_MAX], shorter[PATH_MAX];
} hd_name_buffer;

/* Forgets everything. Until it has succeeded, every descriptor is unknown. */
bool hd_files_start(void);

hd_io_file_record *hd_file_record(hd_file_id file);

/* The file `name`, relative to the descriptor `folder` or AT_FDCWD. Without `may_add` it gives
 * HD_FILE_UNKNOWN for one that has no record yet. So it does for a name such as /dev/stdout. */
hd_file_id hd_file_named(hd_name_buffer *buffer, int folder, const char *name, bool may_add);

/* The working folder has changed. */
void hd_files_note_new_folder(void);

/* Asks the kernel which file a descriptor stands for, and remembers it. */
hd_file_id hd_file_discover(hd_name_buffer *buffer, int descriptor);

/* The descriptor has just been opened with these flags. `file` may be unknown or hidden. */
void hd_descriptor_set(int descriptor, hd_file_id file, int flags);
void hd_descriptors_forget(unsigned first, unsigned last);

#define HD_LOW_DESCRIPTORS 1024
extern _Atomic hd_file_id hd_low_descriptors[HD_LOW_DESCRIPTORS];
hd_file_id hd_high_descriptor_file(int descriptor);

static inline hd_file_id hd_descriptor_file(int descriptor)
{
    return (unsigned)descriptor < HD_LOW_DESCRIPTORS
               ? atomic_load_explicit(&hd_low_descriptors[descriptor], memory_order_relaxed)
               : hd_high_descriptor_file(descriptor);
}
