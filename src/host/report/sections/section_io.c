/* One line of the summary, for a job that did more than read its settings and print a few lines. */
#include "core/base/string_builder.h"
#include "host/io/stored_io.h"
#include "host/report/each_step.h"
#include "host/util/shortening.h"

#define LEAST_BYTES 100000
#define LEAST_SHARE_OF_TIME 0.01
#define NAME_COLUMNS 32

typedef struct {
    uint64_t bytes_read, bytes_written, time_ns;
    bool wrote_a_file;
    char *costliest;
    uint64_t costliest_ns;
} io_totals;

static bool add_step(hd_recording *step, const hd_filter *filter, void *context, GError **error)
{
    io_totals *totals = context;
    g_autoptr(hd_io_profile) profile =
        hd_io_read_profile(step, filter->ranks, HD_IO_WITHOUT_FILES, error);
    if (!profile)
        return false;
    g_autofree hd_io_sums *sums = hd_io_sums_by_family(profile);
    for (guint i = 0; i < profile->families->len; i++) {
        const hd_io_identity *file = &hd_io_family_at(profile, i)->is;
        if (file->kind == HD_IO_CHANNEL)
            continue;
        /* The time that a standard stream takes to give input is a wait. */
        uint64_t time_ns =
            file->kind == HD_IO_STANDARD && sums[i].calls[HD_IO_READ] ? 0 : sums[i].time_ns;
        totals->bytes_read += sums[i].bytes_read;
        totals->bytes_written += sums[i].bytes_written;
        totals->time_ns += time_ns;
        totals->wrote_a_file |=
            file->kind <= HD_IO_FOLDER && sums[i].bytes_written && sums[i].calls[HD_IO_OPEN];
        if (time_ns <= totals->costliest_ns)
            continue;
        g_free(totals->costliest);
        totals->costliest = g_utf8_make_valid(
            file->kind == HD_IO_FOLDER ? file->name : hd_file_name(file->name), -1);
        totals->costliest_ns = time_ns;
    }
    return true;
}

static bool print_text(const hd_report *report, const hd_text *text, GError **error)
{
    io_totals totals = {0};
    bool ok = hd_each_step(report, add_step, &totals, error);
    g_autofree char *costliest = totals.costliest;
    double thread_ns = (double)report->job->wall_ns * report->job->ranks;
    if (!ok || (!totals.wrote_a_file && totals.bytes_read + totals.bytes_written < LEAST_BYTES &&
                (double)totals.time_ns <= LEAST_SHARE_OF_TIME * thread_ns))
        return ok;
    g_autofree char *name = costliest ? hd_shorten_text(costliest, NAME_COLUMNS) : NULL;
    hd_text_line(text, HD_STYLE_PLAIN, "I/O: %s read and %s written in %s%s%s%s. See --view io.",
                 hd_bytes(totals.bytes_read).text, hd_bytes(totals.bytes_written).text,
                 hd_nanoseconds(totals.time_ns).text,
                 hd_filter_has_window(&report->filter) ? " over the whole run" : "",
                 name ? ", the most for " : "", name ? name : "");
    return true;
}

const hd_section hd_section_io = {.text = print_text};
