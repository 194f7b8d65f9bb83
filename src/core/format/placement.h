/* The segment's tables that say where a process ran, and what its host had to offer. A process that
 * ends before the monitor's first survey has only the first. */
#pragma once

#include "core/format/frames.h"
#include "core/format/segment.h"
#include "core/os/processor_mask.h"

/* Recordings hold these numbers. */
typedef enum {
    HD_LAUNCHER_NONE,
    HD_LAUNCHER_OPEN_MPI,
    HD_LAUNCHER_HYDRA,
    HD_LAUNCHER_SLURM,
    HD_LAUNCHER_PMIX,
    HD_LAUNCHER_TORCHRUN,
    HD_LAUNCHER_FLUX,
    HD_LAUNCHER_PALS,
    HD_LAUNCHER_MPIRUN_RSH,
    HD_LAUNCHER_JSRUN,
    HD_LAUNCHER_DESCRIBED, /* by the user, in variables */
    HD_LAUNCHERS,
} hd_launcher_kind;

/* One record: what the launcher told the process. MPI may tell it otherwise, in the header. */
#define HD_KIND_LAUNCHED HD_KIND('L', 'N', 'C', 'H')
typedef struct {
    uint32_t launcher;
    int32_t rank, ranks;
    uint32_t unused;
    uint64_t task; /* under Slurm, a hash of the arguments and the working folder */
} hd_launched_record;

/* Indexed by thread number. */
#define HD_KIND_THREAD_PLACEMENT HD_KIND('T', 'P', 'L', 'C')
typedef struct {
    hd_processor_mask allowed; /* at the latest survey */
    hd_processor_mask used;    /* where the surveys found it */
    hd_frame start_routine;    /* 0 for the first thread */
    uint64_t queued_ns;        /* waiting for a processor, as the kernel counts it */
    /* Of the latest thread with this number, at the latest survey. */
    uint64_t seen_queued_ns, seen_cpu_ns;
    int64_t seen_tid;
} hd_thread_placement_record;

typedef struct {
    int32_t pid;
    uint32_t processor;
    uint64_t cpu_ns; /* of its whole life */
    char name[16];
} hd_neighbour;
#define HD_NEIGHBOURS_MAX 4

/* What the environment asks for. Each number is 0 where it says nothing. */
typedef struct {
    uint32_t openmp_threads;
    uint32_t openmp_binding;     /* hd_openmp_binding */
    uint32_t for_task, for_host; /* the processors that Slurm allotted */
} hd_placement_settings;

typedef enum {
    HD_OPENMP_UNBOUND,
    HD_OPENMP_SPREAD,   /* over the processors that the process started with */
    HD_OPENMP_CONFINED, /* to places that are listed or counted, or to the first thread's */
    HD_OPENMP_BINDINGS,
} hd_openmp_binding;

/* One record. */
#define HD_KIND_PROCESS_PLACEMENT HD_KIND('P', 'P', 'L', 'C')
typedef struct {
    hd_processor_mask allowed_at_start;
    hd_placement_settings settings;
    uint64_t cpu_ns; /* of all its threads, measured or not */
    /* The busiest processes that were seen running where one of its threads waited. */
    hd_neighbour neighbours[HD_NEIGHBOURS_MAX];
} hd_process_placement_record;

/* The sources of a host's facts, any of which may be unreadable. Recordings hold these bits. */
enum {
    HD_HOST_KNOWS_CORES = 1,
    HD_HOST_KNOWS_NODES = 2,
    HD_HOST_KNOWS_CPUSET = 4,
    HD_HOST_KNOWS_QUOTA = 8, /* which may be that there is none */
    HD_HOST_KNOWS_LOAD = 16,
};

typedef struct {
    uint64_t periods, throttled_periods;
    uint64_t throttled_ns; /* summed over the processors */
} hd_throttling;

/* Each host's first rank has the next two tables, as has any process without a launcher. */
#define HD_KIND_HOST HD_KIND('H', 'P', 'L', 'C')
typedef struct {
    uint32_t knows;
    uint32_t cgroup_version;
    hd_processor_mask online;
    hd_processor_mask available;  /* in the cgroup's cpuset, and not isolated */
    uint64_t quota_us, period_us; /* of the tightest group around the process; 0 for none */
    uint64_t watched_ns;          /* the time that the throttling and the processors' times span */
    hd_throttling throttling;
} hd_host_record;

/* Indexed by the processor's number. */
#define HD_KIND_PROCESSOR HD_KIND('C', 'P', 'L', 'C')
typedef struct {
    uint32_t core; /* the least number among the processor and its SMT siblings */
    uint32_t node; /* NUMA */
    uint64_t idle_ns;
    uint64_t stolen_ns; /* by a hypervisor */
    uint64_t
        counted_ns; /* all that the kernel accounted for; far too little where it counts none */
} hd_processor_record;
