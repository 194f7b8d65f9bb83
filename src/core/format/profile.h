/* The segment's tables that make up the profile: paths, modules, threads, totals, timelines. */
#pragma once

#include "core/format/frames.h"
#include "core/format/metric.h"
#include "core/format/segment.h"

/* Text: records of one byte. A text is named by the index of its first byte; 0 is "". */
#define HD_KIND_TEXT HD_KIND('T', 'E', 'X', 'T')
typedef uint32_t hd_text_id;

/* Notices: the text of each thing that heddle could not do in this process. */
#define HD_KIND_NOTICE HD_KIND('N', 'O', 'T', 'E')

/* Modules, indexed by module id. */
#define HD_KIND_MODULE HD_KIND('M', 'O', 'D', 'L')
#define HD_BUILD_ID_MAX 32
typedef struct {
    hd_text_id path;
    uint32_t build_id_size;
    uint8_t build_id[HD_BUILD_ID_MAX];
} hd_module_record;

/* The calling-context tree of the process, indexed by node id. A parent precedes its children. */
#define HD_KIND_NODE HD_KIND('N', 'O', 'D', 'E')
typedef uint32_t hd_node_id;
#define HD_NODE_ROOT 0U
/* Set in an id, this names the "[other]" child of that node: all that did not fit below it. */
#define HD_NODE_OTHER 0x80000000U
typedef struct {
    hd_frame frame;
    hd_node_id parent;
    hd_node_id next_in_bucket;
} hd_node_record;

typedef enum {
    HD_STATE_WORK,
    HD_STATE_OVERHEAD, /* inside a threading runtime, making or scheduling work */
    HD_STATE_IDLE,     /* waiting for other threads, spinning or asleep */
    HD_STATE_MPI,
    HD_STATE_BLOCKED, /* waiting in the kernel for anything else */
    HD_STATE_COUNT,
} hd_state;

/* Totals of one thread: a record for each logical path, physical path and state. */
#define HD_KIND_TOTAL HD_KIND('T', 'O', 'T', 'L')
typedef struct {
    hd_node_id path;
    hd_node_id physical;
    uint32_t state;
    uint32_t next_in_bucket;
    HD_BASIC_VALUES;
} hd_total_record;

/* The further metrics that the process has used, indexed by slot. */
#define HD_KIND_METRIC HD_KIND('M', 'E', 'T', 'R')
#define HD_METRIC_SLOTS 32
typedef struct {
    _Atomic uint32_t is_written; /* set last, and copied first */
    hd_metric metric;
} hd_metric_record;

/* The values of the metric in a slot. For a sampled one, a thread has a uint64_t for each of its
 * totals. For an exact one, the process has this record for each node. */
#define HD_KIND_VALUES(slot) HD_KIND('A', 'M', 'T', '0' + (slot))
typedef struct {
    _Atomic uint64_t own;
    _Atomic uint64_t other; /* of the node's "[other]" child */
} hd_exact_record;

/* The timeline of one thread. Each bin keeps one of the charges that fell in it, drawn with a
 * chance in proportion to its time, so that any range of bins is a fair sample of that period. */
#define HD_KIND_BIN HD_KIND('B', 'I', 'N', 'S')
#define HD_TIMELINE_BINS 4096
#define HD_BIN_FULL 0xffff
typedef struct {
    uint32_t total;  /* an index into the thread's totals */
    uint16_t filled; /* the part of the bin that was measured, out of HD_BIN_FULL */
    uint16_t on_cpu; /* the part of the drawn charge spent on a processor, likewise */
} hd_bin_record;

/* Threads, indexed by number. A new thread takes over the number of an ended one that had the same
 * start routine, so that the size follows the threads alive at once. */
#define HD_KIND_THREAD HD_KIND('T', 'H', 'R', 'D')
enum {
    HD_THREAD_ALIVE = 1,
    HD_THREAD_MPI_HELPER = 2,      /* started by an MPI library; its blocked time is not charged */
    HD_THREAD_KNOWN_RUNTIME = 4,   /* started by a threading runtime that an agent follows */
    HD_THREAD_UNKNOWN_RUNTIME = 8, /* by one that none does, so some of its waits pass for work */
};
typedef struct {
    int32_t tid;
    uint32_t flags;
    uint64_t started;   /* how many threads have had this number */
    uint64_t origin_ns; /* where the timeline starts */
    uint64_t bin_ns;    /* 0 while the bins are being folded */
    uint64_t samples;
    uint64_t complete;    /* samples unwound to the thread's first frame */
    uint64_t lost;        /* signals that gave no sample; their time goes to the next one */
    uint64_t own_ns;      /* spent in heddle's handler */
    hd_node_id last_path; /* where the thread was last seen */
    uint32_t last_state;
} hd_thread_record;

/* One uint64_t: the processor time of the monitor thread. A very brief process has none. */
#define HD_KIND_MONITOR_TIME HD_KIND('M', 'O', 'N', 'T')
