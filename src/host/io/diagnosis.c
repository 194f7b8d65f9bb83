#include "host/io/diagnosis.h"

#include "core/base/attributes.h"
#include "core/base/classifier.h"

#include <string.h>

/* Fewer calls of one thread are no habit, however slow they were. */
#define MANY_CALLS 20
#define MANY_TRANSFERS 50
/* Below this a request costs about as much as an empty one, on any file system. */
#define TINY_BYTES 2048
/* Below this a request is small if it is also as slow as a network or a disk makes small ones. */
#define SMALL_BYTES (64 << 10)
#define SLOW_BYTES_PER_NS 0.05
/* What large requests reach in the page cache. */
#define QUICK_BYTES_PER_NS 2.0
/* More bytes than this for each sync, or for each open, are the reason why those take long. */
#define MOST_BYTES_PER_SYNC (8 << 20)
#define MOST_BYTES_PER_OPEN (256 << 10)
#define LEAST_VOLUME_BYTES (1 << 20)
/* Of the time that all ranks take to move and format their data. */
#define LONE_SHARE 0.75
/* A write to a pipe or a terminal that takes longer has waited for the reader. */
#define LONGEST_STREAM_WRITE_NS (100 * HD_MICROSECOND)

typedef struct {
    const hd_io_profile *profile;
    const hd_paths *paths;
    hd_io_sums *sums; /* by family */
} evidence;

static bool is_users(const hd_paths *paths, hd_id path)
{
    const hd_site *site = hd_path_site(paths, path);
    const hd_function *function = hd_paths_function(paths, site->function);
    if (site->file)
        return hd_is_users_file(hd_paths_file(paths, site->file));
    return function->kind <= HD_FRAME_UNNAMED && *function->module &&
           hd_classify_module(function->module) == HD_CLASS_USER;
}

/* The user's function that a path is in; without one, the function that the path ends in. */
static hd_id function_of(const hd_paths *paths, hd_id path)
{
    hd_id own = path;
    while (own && !is_users(paths, own))
        own = hd_paths_path(paths, own)->parent;
    return hd_path_site(paths, own ? own : path)->function;
}

/* Whether the user's code asked for the buffer to be written out. */
static bool is_flush(const hd_paths *paths, hd_id path)
{
    static const char *const names[] = {"fflush",    "stream::flush", ">::flush",
                                        "std::endl", "_st_flush",     "_gfortran_flush",
                                        "H5Fflush",  "nc_sync",       "BufferedWriter_flush"};
    for (; path && !is_users(paths, path); path = hd_paths_path(paths, path)->parent) {
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
            if (strstr(hd_path_function(paths, path)->name, names[i]))
                return true;
        }
    }
    return false;
}

static bool is_fortran(const char *file)
{
    return file && g_regex_match_simple("\\.f(or|tn|pp|\\d\\d)?$", file, G_REGEX_CASELESS, 0);
}

/* The outermost library below the user's code decides. */
static hd_io_interface interface_of(const hd_paths *paths, const hd_io_site *site)
{
    hd_io_interface interface = site->operation >= HD_IO_PRINT ? HD_IO_BY_STDIO : HD_IO_BY_POSIX;
    for (hd_id path = site->path; path; path = hd_paths_path(paths, path)->parent) {
        const hd_function *function = hd_path_function(paths, path);
        const char *file = hd_paths_file(paths, hd_path_site(paths, path)->file);
        hd_code_class code_class = hd_classify_module(function->module);
        if (function->kind == HD_FRAME_MPI)
            interface = HD_IO_BY_MPI;
        else if (strstr(function->module, "/libhdf5") || strstr(function->module, "/libnetcdf"))
            interface = HD_IO_BY_HDF5;
        else if (function->kind == HD_FRAME_PYTHON || code_class == HD_CLASS_INTERPRETER)
            return MAX(interface, HD_IO_BY_PYTHON);
        else if (is_users(paths, path))
            return site->operation >= HD_IO_PRINT && is_fortran(file) ? HD_IO_BY_FORTRAN
                                                                      : interface;
        else if (code_class == HD_CLASS_FORTRAN)
            interface = HD_IO_BY_FORTRAN;
        else if (code_class == HD_CLASS_LIBCXX)
            interface = HD_IO_BY_STREAM;
        else if (code_class == HD_CLASS_LIBC && interface == HD_IO_BY_POSIX)
            interface = HD_IO_BY_STDIO;
    }
    return interface;
}

static uint64_t bytes_of(const hd_io_sums *sums)
{
    return sums->bytes_read + sums->bytes_written;
}

static uint64_t transfers_of(const hd_io_sums *sums)
{
    return sums->calls[HD_IO_READ] + sums->calls[HD_IO_WRITE];
}

static bool is_many(uint64_t calls, uint64_t least, const hd_io_site *site)
{
    return calls / MAX(site->threads, 1) >= least;
}

static bool is_tiny(uint64_t bytes, uint64_t calls)
{
    return calls && bytes / calls < TINY_BYTES;
}

static bool is_small(const hd_io_counts *counts)
{
    return is_tiny(counts->bytes, counts->calls) ||
           (counts->calls && counts->bytes / counts->calls < SMALL_BYTES &&
            (double)counts->bytes < SLOW_BYTES_PER_NS * (double)counts->time_ns);
}

/* A file that is opened for each record also makes each record a request of its own. */
static bool is_reopened(const hd_io_sums *sums, const hd_io_site *site)
{
    uint64_t opens = sums->calls[HD_IO_OPEN];
    return is_many(opens, MANY_CALLS, site) && transfers_of(sums) / 4 <= opens &&
           bytes_of(sums) / opens < SMALL_BYTES;
}

/* The system's own files are summed, but a program reads the same few again and again. */
static uint64_t files_in(const evidence *known, hd_id family)
{
    const hd_io_family *own = hd_io_family_at(known->profile, family);
    if (g_str_has_prefix(own->is.name, "/proc/") || g_str_has_prefix(own->is.name, "/sys/"))
        return 1;
    const uint64_t *calls = known->sums[family].calls;
    return own->is.kind != HD_IO_FOLDER && !own->has_more_members ? own->members
           : calls[HD_IO_OPEN]                                    ? calls[HD_IO_OPEN]
                                                                  : calls[HD_IO_METADATA];
}

/* One sync for each file, or each time that a large one is written anew, is no fault. */
static bool is_synced_often(const evidence *known, const hd_io_site *site)
{
    const hd_io_sums *sums = &known->sums[site->family];
    uint64_t syncs = sums->calls[HD_IO_SYNC];
    return is_many(syncs, MANY_CALLS / 2, site) && syncs >= 2 * files_in(known, site->family) &&
           sums->bytes_written / syncs <
               (syncs >= 2 * sums->calls[HD_IO_OPEN] ? MOST_BYTES_PER_SYNC : SMALL_BYTES);
}

static hd_cause cause_of_transfer(const evidence *known, const hd_io_site *site)
{
    const hd_io_identity *file = &hd_io_family_at(known->profile, site->family)->is;
    const hd_io_sums *sums = &known->sums[site->family];
    const hd_io_counts *counts = &site->counts;
    if (file->kind == HD_IO_STANDARD &&
        counts->time_ns / MAX(counts->calls, 1) > LONGEST_STREAM_WRITE_NS)
        return HD_CAUSE_VOLUME;
    if (site->operation == HD_IO_WRITE && is_many(counts->calls, MANY_CALLS, site)) {
        if (file->flags & HD_IO_SYNCHRONOUS && counts->bytes / counts->calls < MOST_BYTES_PER_SYNC)
            return HD_CAUSE_SYNC;
        if (is_small(counts) &&
            (is_synced_often(known, site) || is_flush(known->paths, site->path)))
            return HD_CAUSE_SYNC;
    }
    if (is_reopened(sums, site))
        return HD_CAUSE_METADATA;
    return is_many(counts->calls, MANY_TRANSFERS, site) && is_small(counts)
               ? HD_CAUSE_SMALL_REQUESTS
               : HD_CAUSE_VOLUME;
}

static hd_cause cause_of(const evidence *known, const hd_io_site *site)
{
    hd_io_file_kind kind = hd_io_family_at(known->profile, site->family)->is.kind;
    const hd_io_sums *sums = &known->sums[site->family];
    if (kind == HD_IO_UNSEEN || !hd_io_is_file_call(kind, site->operation))
        return HD_CAUSE_NONE;
    switch (site->operation) {
    case HD_IO_PRINT:
    case HD_IO_SCAN:
        return HD_CAUSE_FORMATTING;
    case HD_IO_SYNC:
        return is_synced_often(known, site) ? HD_CAUSE_SYNC
               : is_reopened(sums, site)    ? HD_CAUSE_METADATA
                                            : HD_CAUSE_VOLUME;
    case HD_IO_READ:
    case HD_IO_WRITE:
        return cause_of_transfer(known, site);
    case HD_IO_SEEK:
        if (is_reopened(sums, site))
            return HD_CAUSE_METADATA;
        return is_tiny(bytes_of(sums), transfers_of(sums)) ? HD_CAUSE_SMALL_REQUESTS
                                                           : HD_CAUSE_VOLUME;
    default:
        /* Truncating, closing or removing a large file takes as long as its size says. */
        return bytes_of(sums) / MAX(site->counts.calls, 1) < MOST_BYTES_PER_OPEN ? HD_CAUSE_METADATA
                                                                                 : HD_CAUSE_VOLUME;
    }
}

/* Whether one rank of several moves all the bytes of each family, to be freed. */
static bool *find_lone_ranks(const hd_io_profile *profile, int32_t ranks)
{
    guint count = profile->families->len;
    g_autofree int32_t *mover = g_new0(int32_t, count); /* a rank plus one, or -1 for several */
    for (guint i = 0; i < profile->sites->len; i++) {
        const hd_io_site *site = hd_io_site_at(profile, i);
        int32_t own = hd_rank_set_size(site->ranks) == 1 ? hd_rank_set_last(site->ranks) + 1 : -1;
        if (site->counts.bytes)
            mover[site->family] = !mover[site->family] || mover[site->family] == own ? own : -1;
    }
    bool *is_lone = g_new0(bool, count);
    for (guint i = 0; i < count; i++)
        is_lone[i] =
            ranks > 1 && mover[i] > 0 && hd_io_family_at(profile, i)->is.kind != HD_IO_STANDARD;
    return is_lone;
}

/* What is gathered of a loss before it can be judged. */
typedef struct {
    hd_io_loss loss;
    uint64_t threads, longest_ns;
} gathered;

static void add_site(gathered *sum, const hd_io_site *site)
{
    hd_io_loss *loss = &sum->loss;
    if (!loss->site || site->counts.time_ns > loss->site->counts.time_ns)
        loss->site = site;
    g_array_append_val(loss->paths, site->path);
    hd_rank_set_add_all(loss->ranks, site->ranks);
    hd_io_sums_add(&loss->sums, site->operation, &site->counts);
    loss->formatting_ns += site->operation >= HD_IO_PRINT ? site->counts.time_ns : 0;
    sum->threads = MAX(sum->threads, site->threads);
    sum->longest_ns = MAX(sum->longest_ns, site->longest_ns);
}

static bool has_evidence(const gathered *sum)
{
    const hd_io_sums *sums = &sum->loss.sums;
    uint64_t calls = sums->calls[HD_IO_OPEN] + sums->calls[HD_IO_METADATA];
    switch (sum->loss.cause) {
    case HD_CAUSE_METADATA:
        return calls / MAX(sum->threads, 1) >= MANY_CALLS;
    case HD_CAUSE_SMALL_REQUESTS:
        return transfers_of(sums) > 0;
    case HD_CAUSE_ONE_WRITER:
    case HD_CAUSE_VOLUME:
        return sum->loss.file_bytes >= LEAST_VOLUME_BYTES;
    default:
        return true;
    }
}

/* The part of the time that the cure would take away, or 0 if that is not known. */
static double curable_share(const hd_io_loss *loss, int32_t ranks)
{
    const hd_io_sums *sums = &loss->sums;
    double left = (double)bytes_of(sums) / QUICK_BYTES_PER_NS / (double)MAX(sums->time_ns, 1);
    switch (loss->cause) {
    case HD_CAUSE_SMALL_REQUESTS:
        /* Larger ones may be as slow as they are because the device is. */
        return is_tiny(bytes_of(sums), transfers_of(sums)) ? MAX(1 - left, 0) : 0;
    case HD_CAUSE_SYNC:
    case HD_CAUSE_METADATA:
        return MAX(1 - left, 0);
    case HD_CAUSE_FORMATTING:
        return 1;
    case HD_CAUSE_ONE_WRITER:
        /* More writers do not make one device faster. */
        if (loss->formatting_ns <= sums->time_ns)
            return 0;
        /* Parallel formats are binary, so the formatting goes altogether. */
        return 1 -
               (double)sums->time_ns / (double)MAX(sums->time_ns + loss->formatting_ns, 1) / ranks;
    default:
        return 0;
    }
}

static void clear_loss(void *element)
{
    hd_io_loss *loss = element;
    g_array_unref(loss->paths);
    g_array_unref(loss->ranks);
}

static int by_falling_time(gconstpointer a, gconstpointer b)
{
    double first = ((const hd_io_loss *)a)->wall_ns, second = ((const hd_io_loss *)b)->wall_ns;
    return (first < second) - (first > second);
}

/* All that one cause does to one family belongs to the function of its costliest site. */
static GArray *gather(const evidence *known, const hd_cause *causes)
{
    const hd_io_profile *profile = known->profile;
    g_autoptr(hd_id_map) group_index = hd_id_map_new(), loss_index = hd_id_map_new();
    /* A group has the index of its first site. */
    g_autofree guint *groups = g_new0(guint, profile->sites->len);
    g_autofree guint *costliest = g_new0(guint, profile->sites->len);
    for (guint i = 0; i < profile->sites->len; i++) {
        const hd_io_site *site = hd_io_site_at(profile, i);
        guint group = groups[i] = hd_id_map_add(group_index, site->family, causes[i], i + 1) - 1;
        if (group == i ||
            site->counts.time_ns > hd_io_site_at(profile, costliest[group])->counts.time_ns)
            costliest[group] = i;
    }
    GArray *all = g_array_new(FALSE, FALSE, sizeof(gathered));
    for (guint i = 0; i < profile->sites->len; i++) {
        const hd_io_site *site = hd_io_site_at(profile, i);
        hd_id path = hd_io_site_at(profile, costliest[groups[i]])->path;
        if (causes[i] == HD_CAUSE_NONE || !path)
            continue;
        guint number =
            hd_id_map_add(loss_index, function_of(known->paths, path), causes[i], all->len + 1);
        if (number > all->len) {
            gathered fresh = {.loss = {.cause = causes[i],
                                       .paths = g_array_new(FALSE, FALSE, sizeof(hd_id)),
                                       .ranks = hd_rank_set_new()}};
            g_array_append_val(all, fresh);
        }
        gathered *sum = &g_array_index(all, gathered, number - 1);
        add_site(sum, site);
        if (groups[i] != i)
            continue;
        sum->loss.families++;
        sum->loss.file_count += files_in(known, site->family);
        sum->loss.file_bytes += bytes_of(&known->sums[site->family]);
    }
    return all;
}

/* Ranks that each write a file of their own, under names that form no family, are no lone writer.
 */
static void find_one_writer(const evidence *known, hd_cause *causes, int32_t ranks)
{
    const hd_io_profile *profile = known->profile;
    g_autofree bool *is_lone = find_lone_ranks(profile, ranks);
    double total_ns = 0;
    g_autofree double *lone_ns = g_new0(double, (gsize)MAX(ranks, 1));
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < profile->sites->len; i++) {
            const hd_io_site *site = hd_io_site_at(profile, i);
            int32_t rank = hd_rank_set_last(site->ranks);
            if (causes[i] != HD_CAUSE_VOLUME && causes[i] != HD_CAUSE_FORMATTING)
                continue;
            total_ns += pass == 0 ? (double)site->counts.time_ns : 0;
            if (!is_lone[site->family] || hd_rank_set_size(site->ranks) != 1 || rank >= ranks)
                continue;
            if (pass == 0)
                lone_ns[rank] += (double)site->counts.time_ns;
            else if (lone_ns[rank] > LONE_SHARE * total_ns)
                causes[i] = HD_CAUSE_ONE_WRITER;
        }
    }
}

GArray *hd_io_diagnose(const hd_io_profile *profile, const hd_paths *paths, uint64_t runtime_ns,
                       int32_t ranks)
{
    g_autofree hd_io_sums *sums = hd_io_sums_by_family(profile);
    evidence known = {profile, paths, sums};
    g_autofree hd_cause *causes = g_new(hd_cause, profile->sites->len);
    for (guint i = 0; i < profile->sites->len; i++)
        causes[i] = cause_of(&known, hd_io_site_at(profile, i));
    find_one_writer(&known, causes, ranks);

    g_autoptr(GArray) all = gather(&known, causes);
    GArray *losses = g_array_new(FALSE, FALSE, sizeof(hd_io_loss));
    g_array_set_clear_func(losses, clear_loss);
    /* I/O that runs beside the busiest thread's work delays nothing. */
    double slack_ns = (double)(runtime_ns - MIN(profile->busiest_other_ns, runtime_ns));
    for (guint i = 0; i < all->len; i++) {
        gathered *sum = &g_array_index(all, gathered, i);
        hd_io_loss *loss = &sum->loss;
        if (!has_evidence(sum)) {
            clear_loss(loss);
            continue;
        }
        double threads = (double)MAX(MAX(sum->threads, hd_rank_set_size(loss->ranks)), 1);
        double mean_ns = ((double)loss->sums.time_ns + (double)loss->formatting_ns) / threads;
        loss->wall_ns = MAX(mean_ns, (double)sum->longest_ns);
        loss->delay_ns = MIN(loss->wall_ns, slack_ns);
        loss->saving_ns = MIN(loss->wall_ns * curable_share(loss, ranks), slack_ns);
        loss->interface = interface_of(paths, loss->site);
        g_array_append_val(losses, *loss);
    }
    g_array_sort(losses, by_falling_time);
    return losses;
}
