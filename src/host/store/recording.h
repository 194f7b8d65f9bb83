/* A finished recording, open for reading. docs/reference/recording.md describes the file. */
#pragma once

#include "host/model/job.h"
#include "host/util/audience.h"
#include "host/util/error.h"

typedef struct hd_recording {
    char *path;
    hd_job *job;
    struct sqlite3 *database; /* for features that keep tables of their own */
    hd_audience audience;     /* of the file, and so of whatever is exported from it */
    /* Of a step that is read alone; see steps.h. Otherwise NULL and 0. */
    struct hd_recording *whole;
    uint32_t step;
    bool has_advice; /* The rules have added theirs to the findings. */
} hd_recording;

/* Checks every id in the file, so that users of the job need not. */
hd_recording *hd_recording_open(const char *path, GError **error);
void hd_recording_close(hd_recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_recording, hd_recording_close)

/* Fails if anything that was read so far was damaged. A damaged row can look like a missing one,
 * so a command asks this before it succeeds. */
bool hd_recording_was_intact(hd_recording *recording, GError **error);

/* The hd_thread_profile array of the job's process at index `process`, with all metrics of one
 * kind. The exact ones belong to no thread, and come as one thread without a timeline. */
GArray *hd_recording_threads(hd_recording *recording, uint32_t process, hd_metric_kind kind,
                             GError **error);

bool hd_recording_has_source(hd_recording *recording);

/* The text of a source line, to be freed, or NULL if the recording does not hold it.
 * It holds every line that is on a path, and HD_SOURCE_CONTEXT lines before and after each. */
#define HD_SOURCE_CONTEXT 3
char *hd_recording_source_line(hd_recording *recording, hd_id file, uint32_t line);

/* What to add to a time that is stored for a step, to have it count from the start of the
 * recording's job. */
uint64_t hd_recording_step_offset_ns(const hd_recording *recording, uint32_t step);

/* The number under which the job's process at index `process` is stored. */
uint32_t hd_recording_process_id(const hd_recording *recording, uint32_t process);
