#include "host/io/io_profile.h"

#include <string.h>

/* Past these a file counts towards its family, and a family towards its folder. */
#define FILES_MAX 20000
#define FAMILIES_MAX 8192
#define FOLDERS_MAX 2048

void hd_io_counts_add(hd_io_counts *sum, const hd_io_counts *more)
{
    sum->calls += more->calls;
    sum->failed += more->failed;
    sum->bytes += more->bytes;
    sum->time_ns += more->time_ns;
    for (int bin = 0; bin < HD_IO_SIZE_BINS; bin++)
        sum->sizes[bin] += more->sizes[bin];
}

void hd_io_sums_add(hd_io_sums *sums, hd_io_operation operation, const hd_io_counts *more)
{
    if (operation >= HD_IO_PRINT)
        return;
    sums->calls[operation] += more->calls;
    sums->failed += more->failed;
    sums->time_ns += more->time_ns;
    *(operation == HD_IO_READ ? &sums->bytes_read : &sums->bytes_written) += more->bytes;
}

static void clear_file(void *file)
{
    g_array_unref(((hd_io_file *)file)->ranks);
}

static void clear_site(void *site)
{
    g_array_unref(((hd_io_site *)site)->ranks);
}

hd_io_profile *hd_io_profile_new(void)
{
    hd_io_profile *profile = g_new(hd_io_profile, 1);
    *profile = (hd_io_profile){.families = g_array_new(FALSE, FALSE, sizeof(hd_io_family)),
                               .files = g_array_new(FALSE, FALSE, sizeof(hd_io_file)),
                               .sites = g_array_new(FALSE, FALSE, sizeof(hd_io_site)),
                               .names = g_string_chunk_new(4096),
                               .file_index = g_hash_table_new(g_str_hash, g_str_equal),
                               .family_index = g_hash_table_new(g_str_hash, g_str_equal),
                               .site_index = hd_id_map_new()};
    g_array_set_clear_func(profile->files, clear_file);
    g_array_set_clear_func(profile->sites, clear_site);
    return profile;
}

void hd_io_profile_free(hd_io_profile *profile)
{
    g_array_unref(profile->families);
    g_array_unref(profile->files);
    g_array_unref(profile->sites);
    g_string_chunk_free(profile->names);
    g_hash_table_unref(profile->file_index);
    g_hash_table_unref(profile->family_index);
    hd_id_map_free(profile->site_index);
    g_free(profile);
}

/* The index plus one, or 0. */
static guint find(GHashTable *index, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(index, name));
}

static size_t part_length(const char *name)
{
    return MAX(strspn(name, "0123456789"), 1);
}

/* Puts N in the place of each number of the pattern that differs in a member's name. */
static void widen(char *pattern, const char *member)
{
    char *end = pattern;
    while (*pattern && *member) {
        size_t length = part_length(pattern);
        bool is_same = length == part_length(member) && memcmp(pattern, member, length) == 0;
        memmove(end, is_same ? pattern : "N", is_same ? length : 1);
        end += is_same ? length : 1;
        pattern += length;
        member += part_length(member);
    }
    *end = '\0';
}

static guint join_family(hd_io_profile *profile, const hd_io_identity *file, const char *key)
{
    guint number = find(profile->family_index, key);
    if (!number) {
        hd_io_family fresh = {.is = *file};
        fresh.is.name = g_string_chunk_insert(profile->names, file->name);
        number = g_array_append_val(profile->families, fresh)->len;
        g_hash_table_insert(profile->family_index, g_string_chunk_insert(profile->names, key),
                            GUINT_TO_POINTER(number));
    }
    hd_io_family *family = hd_io_family_at(profile, number - 1);
    if (file->kind == HD_IO_FAMILY) {
        family->has_more_members = true;
    } else {
        family->members++;
        widen((char *)family->is.name, file->name);
    }
    if (family->is.kind == HD_IO_FILE && (family->members > 1 || family->has_more_members))
        family->is.kind = HD_IO_FAMILY;
    return number - 1;
}

static guint add_file(hd_io_profile *profile, const hd_io_identity *is, const char *key)
{
    hd_io_file file = {
        .is = *is, .family = join_family(profile, is, key), .ranks = hd_rank_set_new()};
    file.is.name = g_string_chunk_insert(profile->names, is->name);
    guint number = g_array_append_val(profile->files, file)->len;
    g_hash_table_insert(profile->file_index, (char *)file.is.name, GUINT_TO_POINTER(number));
    return number;
}

/* Returns the index plus one, or 0 if there is no room for another family. */
static guint place(hd_io_profile *profile, hd_io_identity is, guint most_families)
{
    guint number = find(profile->file_index, is.name);
    if (number)
        return number;
    g_autofree char *key = g_strdup(is.name);
    bool has_number = hd_io_name_family(key, key);
    guint family = find(profile->family_index, key);
    if (!family && profile->families->len >= most_families)
        return 0;
    if (!family || !has_number || profile->files->len < FILES_MAX)
        return add_file(profile, &is, key);
    widen((char *)hd_io_family_at(profile, family - 1)->is.name, is.name);
    number = find(profile->file_index, key);
    is.name = key;
    is.kind = HD_IO_FAMILY;
    return number ? number : add_file(profile, &is, key);
}

static hd_io_file *file_for(hd_io_profile *profile, hd_io_identity is)
{
    guint number = place(profile, is, FAMILIES_MAX + (*is.name == '/' ? 0 : 2 * FOLDERS_MAX));
    if (number)
        return hd_io_file_at(profile, number - 1);
    g_autofree char *folder = g_path_get_dirname(is.name);
    g_autofree char *name = g_build_filename(folder, "*", NULL);
    is = (hd_io_identity){.name = name, .kind = HD_IO_FOLDER, .file_system = is.file_system};
    number = place(profile, is, FAMILIES_MAX + FOLDERS_MAX);
    if (!number)
        number = place(profile, (hd_io_identity){.name = "/*", .kind = HD_IO_FOLDER}, G_MAXUINT);
    return hd_io_file_at(profile, number - 1);
}

static hd_io_site *site_for(hd_io_profile *profile, guint family, const hd_io_row *row)
{
    GArray *sites = profile->sites;
    guint number = hd_id_map_add(profile->site_index, (uint64_t)family << 32 | row->operation,
                                 row->path, sites->len + 1);
    if (number > sites->len) {
        hd_io_site site = {.family = family,
                           .path = row->path,
                           .operation = row->operation,
                           .ranks = hd_rank_set_new()};
        g_array_append_val(sites, site);
    }
    return hd_io_site_at(profile, number - 1);
}

/* One process may only have asked about a file that another has opened. */
static void learn(hd_io_identity *known, const hd_io_identity *more)
{
    known->flags |= more->flags;
    if (!known->file_system)
        known->file_system = more->file_system;
    if (known->kind == HD_IO_FILE && more->kind == HD_IO_CHANNEL)
        known->kind = HD_IO_CHANNEL;
}

void hd_io_profile_add(hd_io_profile *profile, int32_t rank, const hd_io_row *rows, guint count)
{
    uint64_t process = ++profile->processes;
    for (const hd_io_row *row = rows; count > 0; count--, row++) {
        hd_io_file *file = file_for(profile, row->file);
        learn(&file->is, &row->file);
        learn(&hd_io_family_at(profile, file->family)->is, &row->file);
        hd_rank_set_add(file->ranks, rank);
        hd_io_sums_add(&file->sums, row->operation, &row->counts);

        hd_io_site *site = site_for(profile, file->family, row);
        hd_rank_set_add(site->ranks, rank);
        hd_io_counts_add(&site->counts, &row->counts);
        uint64_t thread = process << 32 | row->thread;
        bool is_new = site->latest_thread != thread;
        site->threads += is_new;
        site->latest_thread = thread;
        site->latest_ns = (is_new ? 0 : site->latest_ns) + row->counts.time_ns;
        site->longest_ns = MAX(site->longest_ns, site->latest_ns);
    }
}

hd_io_sums *hd_io_sums_by_family(const hd_io_profile *profile)
{
    hd_io_sums *sums = g_new0(hd_io_sums, profile->families->len);
    for (guint i = 0; i < profile->sites->len; i++) {
        const hd_io_site *site = hd_io_site_at(profile, i);
        hd_io_sums_add(&sums[site->family], site->operation, &site->counts);
    }
    return sums;
}

const char *hd_io_operation_name(hd_io_operation operation)
{
    static const char *const names[HD_IO_OPERATIONS] = {"open", "read",     "write", "sync",
                                                        "seek", "metadata", "print", "scan"};
    return names[operation];
}

const char *hd_io_kind_name(hd_io_file_kind kind)
{
    static const char *const names[HD_IO_FILE_KINDS] = {"file",     "family",  "folder",
                                                        "standard", "channel", "unseen"};
    return names[kind];
}

const char *hd_file_system_name(uint32_t magic)
{
    static const struct {
        uint32_t magic;
        const char *name;
    } known[] = {
        {0xef53, "ext4"},       {0x58465342, "xfs"},       {0x9123683e, "btrfs"},
        {0x2fc12fc1, "zfs"},    {0xf2f52010, "f2fs"},      {0x01021994, "tmpfs"},
        {0x858458f6, "ramfs"},  {0x794c7630, "overlay"},   {0x73717368, "squashfs"},
        {0xe0f5e1e2, "erofs"},  {0x6969, "nfs"},           {0xff534d42, "cifs"},
        {0xfe534d42, "smb"},    {0x01021997, "9p"},        {0x65735546, "fuse"},
        {0x0bd00bd0, "lustre"}, {0x47504653, "gpfs"},      {0x19830326, "beegfs"},
        {0xaad7aaea, "panfs"},  {0x00c36400, "ceph"},      {0x5346414f, "afs"},
        {0x4d44, "vfat"},       {0x958458f6, "hugetlbfs"}, {0x9fa0, "proc"},
        {0x62656572, "sysfs"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (known[i].magic == magic)
            return known[i].name;
    }
    return NULL;
}
