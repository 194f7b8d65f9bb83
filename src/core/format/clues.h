/* The segment's tables that tell the cause of a death or a hang, where the stack does not. */
#pragma once

#include "core/format/profile.h"

#include <stdbool.h>

/* One record of the process, if its crash was a stack overflow. */
#define HD_KIND_OVERFLOW HD_KIND('O', 'V', 'F', 'L')
typedef enum {
    HD_STACK_OF_FIRST_THREAD,
    HD_STACK_OF_OPENMP,
    HD_STACK_OF_OTHER_THREAD,
} hd_stack_owner;
typedef struct {
    hd_frame largest; /* of the frames on the stack */
    uint64_t frame_bytes;
    uint64_t used_bytes, limit_bytes;
    uint32_t owner;
} hd_overflow_record;

/* X(id, the noun, how the program gives one back) */
#define HD_RESOURCES(X)                                   \
    X(DESCRIPTOR, "open descriptor", "close")             \
    X(THREAD, "thread", "pthread_join or pthread_detach") \
    X(MAPPING, "memory mapping", "munmap")                \
    X(COMMUNICATOR, "communicator", "MPI_Comm_free")      \
    X(WINDOW, "window", "MPI_Win_free")                   \
    X(MPI_FILE, "MPI file", "MPI_File_close")             \
    X(DATATYPE, "datatype", "MPI_Type_free")              \
    X(GROUP, "group", "MPI_Group_free")                   \
    X(OPERATION, "reduction operation", "MPI_Op_free")    \
    X(INFO, "info object", "MPI_Info_free")               \
    X(REQUEST, "request", "MPI_Wait, MPI_Test or MPI_Request_free")
#define HD_AS_RESOURCE(id, noun, release) HD_RESOURCE_##id,
typedef enum {
    HD_RESOURCE_NONE,
    HD_RESOURCES(HD_AS_RESOURCE) HD_RESOURCE_COUNT
} hd_resource;

/* These share MPI's contexts. The ranks agree on each, so all fail when one has none left. */
static inline bool hd_resource_takes_context(hd_resource resource)
{
    return resource >= HD_RESOURCE_COMMUNICATOR && resource <= HD_RESOURCE_MPI_FILE;
}

/* One record of the process: the latest time that it was refused something of which it held many.
 */
#define HD_KIND_SHORTAGE HD_KIND('S', 'H', 'R', 'T')
typedef struct {
    uint64_t epoch_ns;
    uint64_t held, limit; /* the limit is 0 if it is not known */
    uint64_t most;        /* of those held, how many came from `made_at`, or are of `file` */
    uint32_t resource;
    hd_node_id made_at, refused_at; /* each may be HD_NODE_ROOT */
    hd_text_id file;
} hd_shortage_record;

/* Of the process: a record for each SIGKILL that it sent. */
#define HD_KIND_KILLS HD_KIND('K', 'I', 'L', 'S')
typedef struct {
    uint64_t epoch_ns;
    int32_t target; /* a process, or a negated group */
    uint32_t hits_sender;
} hd_kill_record;

/* One record in the child of a fork whose parent had other threads. */
#define HD_KIND_FORK HD_KIND('F', 'O', 'R', 'K')
typedef struct {
    uint32_t lost_threads;
    hd_node_id path; /* of the fork */
} hd_fork_record;

/* One record for each thread, only with --hang-after: what its hd_wait_record is a wait for. */
#define HD_KIND_OBSTACLE HD_KIND('O', 'B', 'S', 'T')
typedef enum {
    HD_OBSTACLE_NONE,
    HD_OBSTACLE_MUTEX,
    HD_OBSTACLE_SPIN_LOCK,
    HD_OBSTACLE_RWLOCK,
    HD_OBSTACLE_SECTION, /* omp critical */
    HD_OBSTACLE_OPENMP_LOCK,
    HD_OBSTACLE_TEAM, /* the other threads of a runtime */
    HD_OBSTACLE_READ,
    HD_OBSTACLE_WRITE,
    HD_OBSTACLE_OPEN,
    HD_OBSTACLE_FILE_LOCK,
    HD_OBSTACLE_ACCEPT,
    HD_OBSTACLE_CONNECT,
    HD_OBSTACLE_COUNT
} hd_obstacle;
typedef struct {
    uint32_t kind;
    int32_t descriptor; /* negative for none */
    hd_text_id file;    /* as the kernel names it, such as "pipe:[42]" */
} hd_obstacle_record;

static inline bool hd_obstacle_is_file(hd_obstacle obstacle)
{
    return obstacle >= HD_OBSTACLE_READ;
}

/* One record of the process: when the monitor last saw that it had moved on. */
#define HD_KIND_PULSE HD_KIND('P', 'U', 'L', 'S')
typedef struct {
    uint64_t communicated_ns; /* it began an MPI call that is no test or probe */
    uint64_t ran_ns;          /* a thread ran outside MPI and its waits for other threads */
} hd_pulse_record;
