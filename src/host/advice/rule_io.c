/* The job spends its time on files: in requests that are too small, in a sync or an open for each
 * record, on one rank alone, in formatting text, or in moving a lot. */
#include "core/base/attributes.h"
#include "host/advice/claims.h"
#include "host/advice/places.h"
#include "host/advice/savings.h"
#include "host/advice/words.h"
#include "host/io/diagnosis.h"
#include "host/io/stored_io.h"

#include <string.h>

#define LEAST_NS (50.0 * HD_MILLISECOND)
/* Of the runtime. It is more than usual, since a job's output is what it runs for. */
#define LEAST_VOLUME_SHARE 0.2
#define LEAST_FORMATTING_SHARE 0.12
/* The wrappers' times include waits for a processor, and the samples' do not. If the samples show
 * less than this part of them, the machine was crowded, and the samples decide. */
#define LEAST_CONFIRMED_SHARE 0.7
#define LONGEST_NAME 40

static const char *const larger_requests[HD_IO_INTERFACES] = {
    [HD_IO_BY_POSIX] = "Move many records in each call, or use fread and fwrite, which buffer.",
    [HD_IO_BY_STDIO] =
        "Give the stream a large buffer, with setvbuf(file, buffer, _IOFBF, 1 << 20), "
        "and do not seek between records.",
    [HD_IO_BY_STREAM] =
        "Give the stream a large buffer with rdbuf()->pubsetbuf before opening it, and "
        "do not seek between records.",
    [HD_IO_BY_FORTRAN] = "Move a whole array in each statement, in the order of the file.",
    [HD_IO_BY_PYTHON] =
        "Open the file with open(name, mode, buffering=1 << 20), and do not flush it "
        "for each record.",
    [HD_IO_BY_MPI] =
        "Move each rank's part in one call, such as MPI_File_write_at_all, with a file view "
        "if it is scattered.",
    [HD_IO_BY_HDF5] =
        "Move larger slabs of the dataset in each call, and make its chunks match them.",
};

static const char *const binary_formats[HD_IO_INTERFACES] = {
    [HD_IO_BY_FORTRAN] = "Open the file with form='unformatted', and move whole arrays.",
    [HD_IO_BY_PYTHON] = "Keep the numbers in binary, as numpy.save and numpy.load do.",
};

/* The end of a name says the most. The result is valid UTF-8, to be freed. */
static char *file_words(const hd_io_profile *profile, const hd_io_loss *loss)
{
    const hd_io_identity *file = &hd_io_family_at(profile, loss->site->family)->is;
    g_autofree char *name = g_utf8_make_valid(file->name, -1);
    g_strdelimit(name, "\n", ' ');
    const char *shown = name;
    for (const char *slash; g_utf8_strlen(shown, -1) > LONGEST_NAME;) {
        slash = strchr(shown + 1, '/');
        shown = slash && slash[1] != '*' ? slash : g_utf8_next_char(shown);
    }
    const char *dots = shown == name ? "" : "...";
    return loss->families > 1 ? g_strdup_printf("%s%s and other files", dots, shown)
                              : g_strconcat(dots, shown, NULL);
}

static bool reads(const hd_io_loss *loss)
{
    return loss->site->operation == HD_IO_SCAN ||
           (loss->site->operation != HD_IO_PRINT &&
            loss->sums.bytes_read > loss->sums.bytes_written);
}

typedef struct {
    const hd_io_loss *loss;
    const hd_io_identity *file;
    const char *name, *call;
    hd_figure time;
    uint64_t bytes, transfers;
} wording;

static void say_small_requests(const wording *words, hd_finding *finding)
{
    const hd_io_loss *loss = words->loss;
    hd_finding_say(finding, "Small requests: %s %s of %s each %s %s take %s.",
                   hd_count(words->transfers).text, reads(loss) ? "reads" : "writes",
                   hd_bytes(words->bytes / words->transfers).text, reads(loss) ? "from" : "to",
                   words->name, words->time.text);
    /* The program does not open these, so it cannot give them a buffer as it does. */
    bool is_standard = words->file->kind == HD_IO_STANDARD && !reads(loss);
    finding->cure =
        g_strdup(is_standard ? "Print less, or collect the text and print it in large pieces."
                             : larger_requests[loss->interface]);
}

static void say_sync(const wording *words, hd_finding *finding)
{
    const hd_io_sums *sums = &words->loss->sums;
    uint64_t syncs = sums->calls[HD_IO_SYNC];
    bool is_opened_so = words->file->flags & HD_IO_SYNCHRONOUS;
    hd_finding_say(finding, "A %s for each record: %s %s %s take %s.",
                   syncs || is_opened_so ? "sync" : "flush",
                   hd_count(syncs ? syncs : words->transfers).text,
                   syncs          ? "syncs of"
                   : is_opened_so ? "synchronous writes to"
                                  : "flushes of",
                   words->name, words->time.text);
    finding->cure = g_strdup(
        syncs          ? "Sync the file once, when it is complete, or only after each checkpoint."
        : is_opened_so ? "Open the file without O_SYNC or O_DSYNC, and call fsync once at the end."
        : words->loss->interface == HD_IO_BY_STREAM
            ? "End each line with '\\n' instead of std::endl, and do not flush after it."
            : "Leave out the flush after each record. Closing the file writes the rest.");
}

static const char *cure_of_calls(const wording *words)
{
    const char *call = words->call;
    if (strstr(call, "stat") || strstr(call, "access") || strcmp(call, "readlink") == 0 ||
        strcmp(call, "realpath") == 0)
        return "Ask about each file once and keep the answer, or ask less often.";
    return words->loss->sums.calls[HD_IO_METADATA] < 2 * words->loss->file_count
               ? "Use fewer files, such as one for each rank, or one for all."
               : "Make that call once for each file, or less often.";
}

static void say_metadata(const wording *words, hd_finding *finding)
{
    g_autofree char *calls = g_strdup_printf("calls such as %s on", words->call);
    const hd_io_sums *sums = &words->loss->sums;
    uint64_t opens = sums->calls[HD_IO_OPEN], others = sums->calls[HD_IO_METADATA];
    bool mostly_opens = opens >= others / 4;
    bool is_one_each = hd_rank_set_size(words->loss->ranks) * 2 < words->loss->file_count;
    hd_finding_say(finding, "Many %s: %s %s %s take %s.", mostly_opens ? "opens" : "metadata calls",
                   hd_count(mostly_opens ? opens : others).text, mostly_opens ? "opens of" : calls,
                   words->name, words->time.text);
    finding->cure = g_strdup(
        !mostly_opens ? cure_of_calls(words)
        : is_one_each
            ? "Keep the data in one file for each rank, or in one for all, and open that once."
            : "Open the file once, outside the loop, and keep it open.");
}

static void say_formatting(const wording *words, hd_finding *finding)
{
    const hd_io_loss *loss = words->loss;
    hd_finding_say(finding, "Formatting: %s %s of text %s %s takes %s.",
                   reads(loss) ? "parsing" : "making", hd_bytes(loss->file_bytes).text,
                   reads(loss) ? "from" : "for", words->name, words->time.text);
    const char *cure = binary_formats[loss->interface];
    finding->cure =
        g_strdup(words->file->kind == HD_IO_STANDARD
                     ? "Print less, or write the numbers to a file in binary."
                 : cure ? cure
                        : "Keep the numbers in a binary format, such as that of HDF5 or "
                          "of fwrite.");
}

static void say_one_writer(const wording *words, hd_finding *finding)
{
    const hd_io_loss *loss = words->loss;
    bool is_text = loss->formatting_ns > loss->sums.time_ns;
    hd_finding_say(finding, "One %s: rank %d %s %s%s %s %s in %s, while the others wait.",
                   reads(loss) ? "reader" : "writer", hd_rank_set_last(loss->ranks),
                   reads(loss) ? "reads" : "writes", hd_bytes(loss->file_bytes).text,
                   is_text ? " of text" : "", reads(loss) ? "from" : "to", words->name,
                   words->time.text);
    finding->cure = g_strdup_printf("Let each rank %s its own part%s, with %s or parallel HDF5.",
                                    reads(loss) ? "read" : "write", is_text ? " in binary" : "",
                                    reads(loss) ? "MPI_File_read_at_all" : "MPI_File_write_at_all");
}

static void say_volume(const wording *words, hd_finding *finding)
{
    const hd_io_loss *loss = words->loss;
    const char *system = hd_file_system_name(words->file->file_system);
    uint64_t bytes = words->bytes ? words->bytes : loss->file_bytes;
    double threads = (double)MAX(MAX(loss->site->threads, hd_rank_set_size(loss->ranks)), 1);
    double seconds = (double)MAX(loss->sums.time_ns, 1) / threads / HD_SECOND;
    hd_finding_say(finding, "Volume of I/O: %s %s %s %s takes %s, at %s/s%s%s.",
                   reads(loss) ? "reading" : "writing", hd_bytes(bytes).text,
                   reads(loss) ? "from" : "to", words->name, words->time.text,
                   hd_bytes((uint64_t)MIN((double)bytes / seconds, 1e18)).text,
                   system ? " on " : "", system ? system : "");
    finding->cure = g_strdup(
        words->file->kind == HD_IO_STANDARD
            ? "Print less, or send the output to a file, since its reader is slow."
        : reads(loss)
            ? "Read less, keep what is needed again in memory, or use a faster file system."
            : "Write less or less often, or use a faster file system.");
}

static hd_finding *finding_for(const hd_facts *facts, const hd_io_profile *profile,
                               const hd_io_loss *loss)
{
    static const struct {
        void (*say)(const wording *words, hd_finding *finding);
        const char *remedy;
    } ways[HD_CAUSE_COUNT] = {
        [HD_CAUSE_SMALL_REQUESTS] = {say_small_requests, "Larger requests"},
        [HD_CAUSE_SYNC] = {say_sync, "Doing that once"},
        [HD_CAUSE_METADATA] = {say_metadata, "Making few of them"},
        [HD_CAUSE_FORMATTING] = {say_formatting, "Binary data"},
        [HD_CAUSE_ONE_WRITER] = {say_one_writer, "Sharing it among all ranks"},
        [HD_CAUSE_VOLUME] = {say_volume, NULL},
    };
    hd_finding *finding = hd_finding_new(HD_FINDING_IO, loss->site->ranks, NULL,
                                         hd_stack_at(facts->paths, loss->site->path));
    g_autofree char *name = file_words(profile, loss);
    const hd_io_sums *sums = &loss->sums;
    wording words = {.loss = loss,
                     .file = &hd_io_family_at(profile, loss->site->family)->is,
                     .name = name,
                     .call = hd_path_function(facts->paths, loss->site->path)->name,
                     .time = hd_time_words(loss->wall_ns),
                     .bytes = sums->bytes_read + sums->bytes_written,
                     .transfers = sums->calls[HD_IO_READ] + sums->calls[HD_IO_WRITE]};
    g_assert(ways[loss->cause].say);
    ways[loss->cause].say(&words, finding);
    finding->cause = loss->cause;
    if (loss->saving_ns > 0)
        hd_promise(facts, finding, ways[loss->cause].remedy, loss->saving_ns);
    return finding;
}

/* The waits that were blamed on the loss's calls and lines are told with it. */
static bool claim_waits(const hd_facts *facts, hd_advice *advice, const hd_io_loss *loss,
                        GError **error)
{
    const hd_paths *paths = facts->paths;
    g_autofree hd_id *chosen = g_new0(hd_id, paths->paths->len);
    for (guint i = 0; i < loss->paths->len; i++) {
        hd_id line = hd_users_path(paths, g_array_index(loss->paths, hd_id, i));
        chosen[line] = line;
    }
    for (hd_id path = 1; path < paths->paths->len; path++) {
        hd_id above = chosen[hd_paths_path(paths, path)->parent];
        chosen[path] = above ? above : chosen[path];
    }
    return hd_claim_at(facts, advice, chosen, 1, NULL, error);
}

static double confirmed_share(const hd_facts *facts, const hd_io_profile *profile)
{
    double timed_ns = 0;
    for (guint i = 0; i < profile->sites->len; i++) {
        const hd_io_site *site = hd_io_site_at(profile, i);
        if (site->operation < HD_IO_PRINT &&
            hd_io_is_file_call(hd_io_family_at(profile, site->family)->is.kind, site->operation))
            timed_ns += (double)site->counts.time_ns;
    }
    double sampled_ns = (double)facts->account.ns[HD_TIME_IO];
    double explained_ns =
        MAX(sampled_ns, timed_ns - (double)facts->account.ns[HD_TIME_NO_PROCESSOR]);
    return explained_ns < LEAST_CONFIRMED_SHARE * timed_ns ? explained_ns / timed_ns : 1;
}

static double least_share(hd_cause cause)
{
    return cause == HD_CAUSE_VOLUME       ? LEAST_VOLUME_SHARE
           : cause == HD_CAUSE_FORMATTING ? LEAST_FORMATTING_SHARE
                                          : HD_USUAL_LEAST_SAVING;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    if (!facts->recording)
        return true;
    g_autoptr(hd_io_profile) profile =
        hd_io_read_profile(facts->recording, NULL, HD_IO_WITHOUT_FILES, error);
    if (!profile || !profile->is_measured)
        return profile;
    double runtime_ns = (double)facts->load.runtime_ns, confirmed = confirmed_share(facts, profile);
    g_autoptr(GArray) losses =
        hd_io_diagnose(profile, facts->paths, facts->load.runtime_ns, facts->recording->job->ranks);
    for (guint i = 0; i < losses->len; i++) {
        hd_io_loss *loss = &g_array_index(losses, hd_io_loss, i);
        double share = loss->formatting_ns > loss->sums.time_ns ? 1 : confirmed;
        loss->delay_ns *= share;
        loss->saving_ns *= share;
        if ((loss->saving_ns > 0 ? loss->saving_ns : loss->delay_ns) <
            MAX(least_share(loss->cause) * runtime_ns, LEAST_NS))
            continue;
        g_ptr_array_add(advice->findings, finding_for(facts, profile, loss));
        if (!claim_waits(facts, advice, loss, error))
            return false;
    }
    if ((double)facts->account.ns[HD_TIME_IO] <
        HD_USUAL_LEAST_SAVING * runtime_ns * (double)facts->load.workers)
        hd_advice_rule_out(advice, HD_FINDING_IO);
    return true;
}

const hd_rule hd_rule_io = {judge};
