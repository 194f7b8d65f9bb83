/* The evidence for each fault of placement, host by host, and what its cure would save. The rules
 * put it into words. */
#pragma once

#include "host/placement/host.h"
#include "host/placement/thread_pools.h"

typedef enum {
    HD_MISPLACED_QUOTA,
    HD_MISPLACED_SHARED,
    HD_MISPLACED_OVERSUBSCRIBED,
    HD_MISPLACED_OTHER_PROCESS,
    HD_MISPLACED_UNUSED,
    HD_MISPLACEMENTS,
} hd_misplacement_kind;

/* Who chose the threads' processors. */
typedef enum {
    HD_BOUND_BEFORE_START, /* by the launcher, or by a command such as taskset */
    HD_BOUND_BY_OPENMP,
    HD_BOUND_BY_PROGRAM,
    HD_BOUND_BY_NOBODY, /* the kernel keeps them together */
} hd_binder;

#define HD_HOST_NAME_BYTES 72

/* Of one host, and only of the threads that the fault concerns. */
typedef struct {
    char host[HD_HOST_NAME_BYTES];
    hd_launcher_kind launcher;
    hd_binder binder;
    uint32_t threads, processes;
    uint32_t most_threads;        /* in one process */
    hd_processor_mask processors; /* that they may use */
    hd_processor_mask spare;      /* others that the job may use, and that stood idle */
    hd_processor_mask available;
    double waited_ns;    /* for a processor, because of this fault */
    double waited_share; /* of the time in which they wanted one */
    double saving_ns;    /* 0 if it cannot be estimated */

    /* The library that made the most of them, and a bit for each kind of pool that made any. */
    char library[HD_LIBRARY_NAME_BYTES];
    unsigned pools;

    /* The rest is set only for the kind that it names. */
    bool are_siblings;              /* shared: each has a processor, but not a core */
    double quota, throttled_share;  /* quota: in processors, and of the periods */
    hd_neighbour neighbour;         /* other process: its pid is 0 if none was seen */
    double foreign_share;           /* other process: of the processors' time */
    bool is_stolen;                 /* other process: mostly by a hypervisor */
    uint32_t cores;                 /* unused: those that the job has */
    bool is_allotted;               /* unused: by Slurm */
    hd_placement_settings settings; /* unused */
} hd_evidence;

typedef struct {
    uint32_t hosts;     /* 0 if the job does not have this fault */
    hd_rank_set *ranks; /* on all of those */
    double waited_ns;   /* likewise */
    hd_evidence worst;
} hd_misplacement;

typedef struct {
    uint32_t hosts;  /* all of the job's that have a survey */
    bool has_doubts; /* threads lacked processors, for a reason that is unknown or too slight to
                        tell */
    hd_misplacement kinds[HD_MISPLACEMENTS];
} hd_misplacements;

hd_misplacements *hd_misplacements_new(void);
void hd_misplacements_free(hd_misplacements *found);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_misplacements, hd_misplacements_free)

/* Judges a host. It leaves `hosts` to the caller, who may pass over some. */
void hd_misplacements_add(hd_misplacements *found, const hd_host *host);

/* False if the host is not worth judging: its threads hardly waited for processors,
 * and few of its cores stood idle. */
bool hd_host_is_suspect(const hd_host *host);
