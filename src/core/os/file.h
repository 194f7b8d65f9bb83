/* Files, without libc's errno or cancellation points. Signal-safe.
 * A negative result is an error number. Descriptors close on exec, links are not followed, and
 * new files and folders are private to the user. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    HD_FILE_READ,
    HD_FILE_REWRITE, /* created if need be, and emptied */
    HD_FILE_NEW,     /* for reading and writing; must not exist */
    HD_FILE_CHANGE,  /* likewise, but must exist */
} hd_file_mode;

int hd_file_open(const char *path, hd_file_mode mode);
int hd_file_close(int file);
int hd_file_remove(const char *path);

/* Once a folder in a shared place is removed, anyone can put a folder or a link there. This gives
 * -ENOENT for those, and otherwise a descriptor, for the next two and hd_file_close. */
int hd_folder_open_own(const char *path);
int hd_file_open_in(int folder, const char *name, hd_file_mode mode);
int hd_folder_make_in(int folder, const char *name);

static inline bool hd_folder_is_own(const char *path)
{
    int folder = hd_folder_open_own(path);
    return folder >= 0 && hd_file_close(folder) == 0;
}

/* Fails where the limit on file size would raise SIGXFSZ. */
int hd_file_write_at(int file, const void *bytes, size_t size, uint64_t offset);

/* Reads the start of a small file as terminated text, and returns its length. */
int hd_file_read_text(const char *path, char *text, size_t capacity);

/* The lock lasts until the file is both closed and unmapped. */
bool hd_file_lock(int file, bool wait);

typedef struct {
    bool mine;     /* a plain file of this user */
    bool has_name; /* not removed */
    uint64_t size;
    uint64_t stored; /* less than the size if the file has holes */
    int error;       /* if it is not 0, nothing else is known */
} hd_file_facts;
hd_file_facts hd_file_describe(int file);

/* Makes a sparse file of up to `*size` bytes, as limits allow, and maps it for sharing.
 * No page can be used before hd_os_commit, so mlockall does not fill the file. */
int hd_file_map_new(int file, size_t *size, void **memory);
const void *hd_file_map_for_reading(int file, size_t size);
void *hd_file_map_for_changing(int file, size_t size);

/* Puts private zeroed pages in the place of a mapping. */
void hd_file_replace_mapping(void *memory, size_t size);

/* Returns 0 if it has visited every name. */
int hd_folder_each(const char *path, void (*visit)(const char *name, void *context), void *context);

/* Node-local memory that outlives a process. */
extern const char hd_shared_memory_folder[];
