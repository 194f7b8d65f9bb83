/* One host of one step: its processors, and where the job's threads ran on them. */
#pragma once

#include "core/format/placement.h"
#include "host/model/rank_set.h"

typedef struct {
    int32_t rank, pid;
    hd_launcher_kind launcher;
    hd_placement_settings settings;
    hd_processor_mask allowed_at_start;
    uint64_t start_ns, end_ns;
    uint64_t runtime_ns, busiest_own_ns; /* as in hd_load */
    uint64_t cpu_ns;                     /* of all its threads, listed or not */
    uint32_t first_thread, threads;      /* a run of the host's; none if it was never surveyed */
} hd_placed_process;

#define HD_LIBRARY_NAME_BYTES 48

typedef struct {
    uint32_t process; /* an index into the host's */
    uint32_t number;
    char library[HD_LIBRARY_NAME_BYTES]; /* the file that made it; "" for the program's own */
    hd_processor_mask allowed, used;
    uint64_t cpu_ns;
    uint64_t work_ns;   /* the part of that outside MPI, threading runtimes and waits */
    uint64_t spin_ns;   /* the part inside those, less starting and ending MPI */
    uint64_t openmp_ns; /* for the only thread of a process: its work in parallel regions */
    uint64_t queued_ns; /* waiting for a processor */
} hd_placed_thread;

typedef struct {
    char *name;
    hd_host_record facts; /* without a survey, `online` holds only what the threads may use */
    GArray *processors;   /* hd_processor_record, by number; it reaches to the last online one */
    GArray *processes;    /* hd_placed_process, by rising rank */
    GArray *threads;      /* hd_placed_thread, by process */
    GArray *neighbours;   /* hd_neighbour: processes that are not the job's */
} hd_host;

hd_host *hd_host_new(const char *name);
void hd_host_free(hd_host *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_host, hd_host_free)

/* Call it once all is added. It makes up for a missing survey, and drops the job's own processes
 * from the neighbours. */
void hd_host_complete(hd_host *host);

#define HD_PROCESSOR_OF(host, number) \
    (&g_array_index((host)->processors, hd_processor_record, number))
#define HD_PROCESS_OF(host, index) (&g_array_index((host)->processes, hd_placed_process, index))
#define HD_THREAD_OF(host, index) (&g_array_index((host)->threads, hd_placed_thread, index))

/* From the first start to the last end. */
uint64_t hd_host_span_ns(const hd_host *host);

/* Did the survey watch enough of the job to say how busy the processors were? */
bool hd_host_knows_load(const hd_host *host);

/* Parts of 1. They are 0 where the load is unknown. */
double hd_idle_share(const hd_host *host, uint32_t processor);
double hd_stolen_share(const hd_host *host, uint32_t processor);

/* The cores that the processors belong to, each as its least processor. */
hd_processor_mask hd_cores_of(const hd_host *host, const hd_processor_mask *processors);

/* The available processors of the cores on which next to nothing ran. */
hd_processor_mask hd_idle_cores(const hd_host *host);

/* A thread that ran, or wanted to, for a notable part of its process's life. */
bool hd_thread_is_busy(const hd_host *host, const hd_placed_thread *thread);

/* "0-3,8", to be freed. */
char *hd_mask_format(const hd_processor_mask *mask);

/* "64 processors on 32 cores in 2 NUMA nodes; the job may use 0-15; a quota of 4 processors.", less
 * what is unknown or no limit. To be freed. */
char *hd_host_words(const hd_host *host);
