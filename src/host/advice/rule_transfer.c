/* Ranks spend time in MPI that no late rank explains. The sizes of the messages tell the cure. */
#include "core/format/mpi_table.h"
#include "host/advice/culprits.h"
#include "host/mpi/mpi_calls.h"

/* Of the runtime. It is more than usual, since some messages are a must. */
#define LEAST_SAVING 0.2
/* Up to this mean size, a message's time is nearly all latency. From the next, it is bandwidth. */
#define SMALL_BYTES 1024
#define LARGE_BYTES 65536
/* Slower messages wait for something other than the network. */
#define SLOWEST_SMALL_NS 200e3

typedef struct {
    double messages, bytes, collectives;
} traffic;

static void add_tally(traffic *sum, const hd_mpi_tally *tally)
{
    heddle_mpi_kind kind = hd_mpi_descriptions[tally->function].kind;
    double messages = 0;
    for (int bin = 0; kind != HEDDLE_MPI_KIND_TRANSFER && bin < HD_MPI_SIZE_BINS; bin++)
        messages += (double)tally->sizes[bin];
    if (kind == HEDDLE_MPI_KIND_COLLECTIVE)
        sum->collectives += messages = (double)tally->calls;
    sum->messages += messages;
    sum->bytes += messages > 0 ? (double)tally->bytes : 0;
}

/* A wait has no size of its own, so it stands for the calls that start requests. */
static traffic traffic_at(const hd_culprit *culprit, const hd_mpi_profile *profile)
{
    const hd_paths *paths = culprit->facts->paths;
    g_autoptr(hd_id_map) calls = hd_id_map_new();
    bool waits = false;
    for (hd_id path = 1; path < paths->paths->len; path++) {
        if (!culprit->place->through[path] || hd_path_function(paths, path)->kind != HD_FRAME_MPI)
            continue;
        heddle_mpi_function function = hd_mpi_function_named(hd_path_function(paths, path)->name);
        if (function >= HEDDLE_MPI_FUNCTIONS)
            continue;
        hd_id_map_add(calls, hd_path_site(paths, hd_paths_path(paths, path)->parent)->function,
                      function, 1);
        waits |= hd_mpi_descriptions[function].kind == HEDDLE_MPI_KIND_WAIT;
    }
    traffic here = {0}, beside = {0}, anywhere = {0};
    for (guint i = 0; i < profile->rows->len; i++) {
        const hd_mpi_tally *tally = &hd_mpi_profile_row(profile, i)->total;
        hd_id caller = hd_paths_site(paths, tally->site)->function;
        if (hd_id_map_find(calls, caller, tally->function))
            add_tally(&here, tally);
        if (!waits || !(hd_mpi_descriptions[tally->function].flags & HEDDLE_MPI_NONBLOCKING))
            continue;
        add_tally(&anywhere, tally);
        if (caller ==
            hd_path_site(paths, hd_paths_path(paths, culprit->place->path)->parent)->function)
            add_tally(&beside, tally);
    }
    return here.messages > 0 ? here : beside.messages > 0 ? beside : anywhere;
}

static void describe_small(const hd_culprit *culprit, const traffic *sum, hd_finding *finding)
{
    bool are_collectives = sum->collectives > sum->messages / 2;
    finding->cause = HD_CAUSE_SMALL_MESSAGES;
    hd_finding_say(finding,
                   "Communication: many small messages in %s.\n%s calls move %s each, and take %s.",
                   culprit->function, hd_count((uint64_t)sum->messages).text,
                   hd_bytes((uint64_t)(sum->bytes / sum->messages)).text,
                   hd_time_words(culprit->times.all_ns).text);
    hd_promise(culprit->facts, finding, "Combining them", culprit->saving_ns);
    finding->cure = g_strdup(
        are_collectives
            ? "Gather the values in an array and pass it to one call, or call it only every few "
              "steps."
            : "Pack the values for each peer into one message, or send them at once with "
              "`MPI_Type_vector`.");
}

static void describe_large(const hd_culprit *culprit, const traffic *sum, hd_finding *finding)
{
    finding->cause = HD_CAUSE_LARGE_MESSAGES;
    hd_finding_say(finding,
                   "Communication: large messages in %s.\n%s calls move %s each, and take %s.",
                   culprit->function, hd_count((uint64_t)sum->messages).text,
                   hd_bytes((uint64_t)(sum->bytes / sum->messages)).text,
                   hd_time_words(culprit->times.all_ns).text);
    hd_promise(culprit->facts, finding, "Sending far less", culprit->saving_ns);
    finding->cure = g_strdup("Send only the part that has changed and that the peer needs. The "
                             "time falls with the bytes.");
}

static bool describe(const hd_culprit *culprit, hd_finding *finding)
{
    hd_recording *recording = culprit->facts->recording;
    /* None of these cures suits a file. */
    if (g_str_has_prefix(hd_path_function(culprit->facts->paths, culprit->place->path)->name,
                         "MPI_File_"))
        return false;
    /* Damage is for the table of MPI calls to report. */
    g_autoptr(hd_mpi_profile) read = recording ? hd_mpi_read_profile(recording, NULL, NULL) : NULL;
    const hd_mpi_profile *profile = recording ? read : culprit->facts->mpi;
    traffic sum = profile ? traffic_at(culprit, profile) : (traffic){0};
    if (sum.messages > 0 && sum.bytes >= LARGE_BYTES * sum.messages) {
        describe_large(culprit, &sum, finding);
    } else if (sum.messages > 0 && sum.bytes <= SMALL_BYTES * sum.messages &&
               culprit->times.all_ns <= SLOWEST_SMALL_NS * sum.messages) {
        describe_small(culprit, &sum, finding);
    } else {
        hd_finding_say(finding,
                       "Communication: ranks spend time in %s that no late rank explains.\n"
                       "That is %s in all.",
                       culprit->function, hd_time_words(culprit->lost_ns).text);
        hd_promise(culprit->facts, finding, "Hiding it behind work", culprit->saving_ns);
        finding->cure = g_strdup("Start the calls early, as with `MPI_Isend` and `MPI_Irecv`, and "
                                 "compute before `MPI_Wait`.");
    }
    return true;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_saving saving = hd_saving_of(facts, advice, HD_LOSS_TRANSFER);
    return hd_name_culprits(facts, advice, &saving, LEAST_SAVING, HD_FINDING_COMMUNICATION,
                            describe, error);
}

const hd_rule hd_rule_transfer = {judge};
