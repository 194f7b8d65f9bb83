/* The log of MPI calls in a recording. */
#pragma once

#include "host/store/recording.h"
#include "host/store/writer.h"

typedef struct {
    int32_t rank;
    uint32_t thread;
    uint64_t number;     /* among its process's calls, from 1 */
    uint64_t start_ns;   /* from the start of the job; when written, of the step */
    int64_t duration_ns; /* -1 for a call that never returned */
    const char *function;
    hd_id site;
    const char *arguments;
    uint32_t step;
} hd_mpi_event;

/* `count` calls after the one numbered `after` are not in the log. */
typedef struct {
    int32_t rank;
    uint64_t after, count;
    uint32_t step;
} hd_mpi_gap;

void hd_mpi_write_event(hd_writer *writer, const hd_mpi_event *event);
void hd_mpi_write_gap(hd_writer *writer, const hd_mpi_gap *gap);

bool hd_mpi_has_log(hd_recording *recording);

/* An event's texts last until the visitor returns. */
typedef struct {
    void (*event)(const hd_mpi_event *event, void *context);
    void (*gap)(const hd_mpi_gap *gap, void *context);
    void *context;
} hd_mpi_log_visitor;

/* Visits the events by rising start, and then the gaps by step and rank. */
bool hd_mpi_read_log(hd_recording *recording, const hd_mpi_log_visitor *visitor, GError **error);
