#include "host/store/recording.h"

#include "host/store/database.h"
#include "host/store/migration/from_1.h"
#include "host/store/read_job.h"
#include "host/store/run.h"
#include "host/store/step_tables.h"
#include "host/store/thread_codec.h"

hd_recording *hd_recording_open(const char *path, GError **error)
{
    g_autoptr(hd_recording) recording = g_new(hd_recording, 1);
    *recording = (hd_recording){g_strdup(path), hd_job_new(), hd_database_open(path, error),
                                .audience = hd_audience_of_file(path)};
    if (!recording->database)
        return NULL;
    hd_run run;
    if (!hd_migrate_from_1(recording->database) ||
        !hd_job_load(recording->database, recording->job) ||
        !hd_steps_load(recording->database, recording->job) ||
        !hd_run_load(recording->database, &run)) {
        hd_database_damaged(path, error);
        return NULL;
    }
    g_strfreev(recording->job->command);
    recording->job->command = run.command;
    recording->job->start_epoch_ns = run.start_epoch_ns;
    return hd_recording_was_intact(recording, error) ? g_steal_pointer(&recording) : NULL;
}

bool hd_recording_was_intact(hd_recording *recording, GError **error)
{
    return hd_database_was_intact(recording->database) ||
           hd_database_damaged(recording->path, error);
}

void hd_recording_close(hd_recording *recording)
{
    hd_job_free(recording->job);
    if (!recording->whole) {
        sqlite3_close(recording->database);
        g_free(recording->path);
    }
    g_free(recording);
}

GArray *hd_recording_threads(hd_recording *recording, uint32_t process, hd_metric_kind kind,
                             GError **error)
{
    guint width = hd_metrics_width(recording->job->metrics, kind);
    g_autoptr(sqlite3_stmt) row =
        hd_find_row(recording->database,
                    kind == HD_METRIC_EXACT ? "SELECT threads FROM exact_profiles WHERE process = ?"
                                            : "SELECT threads FROM profiles WHERE process = ?",
                    hd_recording_process_id(recording, process), 0);
    GArray *threads = NULL;
    if (row) {
        const void *blob = sqlite3_column_blob(row, 0);
        threads = hd_threads_unpack(blob, (size_t)sqlite3_column_bytes(row, 0),
                                    recording->job->paths->paths->len, width);
    } else if (kind == HD_METRIC_EXACT) {
        hd_thread_profiles_add(threads = hd_thread_profiles_new(), width);
    }
    if (!threads)
        hd_database_damaged(recording->path, error);
    uint64_t offset_ns = hd_recording_step_offset_ns(
        recording, g_array_index(recording->job->processes, hd_process, process).step);
    for (guint i = 0; threads && i < threads->len; i++)
        g_array_index(threads, hd_thread_profile, i).origin_ns += offset_ns;
    return threads;
}

bool hd_recording_has_source(hd_recording *recording)
{
    g_autoptr(sqlite3_stmt) row = hd_find_row(recording->database, "SELECT 1 FROM source", 0, 0);
    return row != NULL;
}

char *hd_recording_source_line(hd_recording *recording, hd_id file, uint32_t line)
{
    g_autoptr(sqlite3_stmt) row = hd_find_row(
        recording->database, "SELECT text FROM source WHERE file = ? AND line = ?", file, line);
    return row ? g_strdup(hd_column_text(row, 0)) : NULL;
}

uint64_t hd_recording_step_offset_ns(const hd_recording *recording, uint32_t step)
{
    return step >= 1 && step <= recording->job->steps->len
               ? hd_job_step_at(recording->job, step)->start_ns
               : 0;
}

uint32_t hd_recording_process_id(const hd_recording *recording, uint32_t process)
{
    return recording->step
               ? hd_job_step_at(recording->whole->job, recording->step)->first_process + process
               : process;
}
