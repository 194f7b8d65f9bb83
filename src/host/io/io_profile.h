/* The input and output of one step of a job: by file, and by family of files and call path.
 * Its size is bounded however many processes are added. */
#pragma once

#include "core/format/io_records.h"
#include "host/model/id_map.h"
#include "host/model/paths.h"

/* Of one operation. */
typedef struct {
    uint64_t calls, failed, bytes, time_ns;
    uint64_t sizes[HD_IO_SIZE_BINS];
} hd_io_counts;

/* Of all operations that are calls. */
typedef struct {
    uint64_t calls[HD_IO_PRINT];
    uint64_t failed, bytes_read, bytes_written, time_ns;
} hd_io_sums;

void hd_io_counts_add(hd_io_counts *sum, const hd_io_counts *more);
void hd_io_sums_add(hd_io_sums *sums, hd_io_operation operation, const hd_io_counts *more);

/* What is known of a file, or of several. A name may hold any bytes. */
typedef struct {
    const char *name;
    hd_io_file_kind kind;
    uint32_t flags;       /* HD_IO_SYNCHRONOUS and the like */
    uint32_t file_system; /* the magic number of statfs(2), or 0 */
} hd_io_identity;

/* What one thread did to one file at one call path. The path is 0 where none is known. */
typedef struct {
    hd_io_identity file;
    hd_id path;
    hd_io_operation operation;
    uint32_t thread;
    hd_io_counts counts;
} hd_io_row;

/* The files whose names differ only in their numbers. Its name has N for each number that does
 * differ. Every file is in one, if only alone. */
typedef struct {
    hd_io_identity is;
    uint64_t members;
    bool has_more_members; /* some were not kept apart, and so not counted */
} hd_io_family;

typedef struct {
    hd_io_identity is;
    guint family;
    hd_rank_set *ranks;
    hd_io_sums sums;
} hd_io_file;

typedef struct {
    guint family;
    hd_id path;
    hd_io_operation operation;
    hd_rank_set *ranks;
    hd_io_counts counts;
    uint64_t threads;                  /* of all processes */
    uint64_t longest_ns;               /* the greatest part of one of them */
    uint64_t latest_thread, latest_ns; /* while rows are added */
} hd_io_site;

typedef struct {
    GArray *families, *files, *sites; /* hd_io_family, hd_io_file and hd_io_site */
    /* The most work that any thread did apart from I/O. No cure of I/O gets the job below it. */
    uint64_t busiest_other_ns;
    bool is_measured;

    GStringChunk *names;
    GHashTable *file_index, *family_index; /* from a name to an index plus one */
    hd_id_map *site_index;
    uint32_t processes;
} hd_io_profile;

hd_io_profile *hd_io_profile_new(void);
void hd_io_profile_free(hd_io_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_io_profile, hd_io_profile_free)

/* The rows of each thread must be adjacent. Names are copied. */
void hd_io_profile_add(hd_io_profile *profile, int32_t rank, const hd_io_row *rows, guint count);

static inline hd_io_family *hd_io_family_at(const hd_io_profile *profile, guint index)
{
    return &g_array_index(profile->families, hd_io_family, index);
}

static inline hd_io_file *hd_io_file_at(const hd_io_profile *profile, guint index)
{
    return &g_array_index(profile->files, hd_io_file, index);
}

static inline hd_io_site *hd_io_site_at(const hd_io_profile *profile, guint index)
{
    return &g_array_index(profile->sites, hd_io_site, index);
}

/* An hd_io_sums for each family, to be freed. */
hd_io_sums *hd_io_sums_by_family(const hd_io_profile *profile);

/* "read", "metadata" and so on. */
const char *hd_io_operation_name(hd_io_operation operation);
const char *hd_io_kind_name(hd_io_file_kind kind);

/* Such as "ext4" or "lustre". NULL if the number is 0 or unknown. */
const char *hd_file_system_name(uint32_t magic);
