/* The segment's tables that say what each thread waits for. They exist only with --hang-after. */
#pragma once

#include "core/format/launch_note.h"
#include "core/format/profile.h"

#include <stdbool.h>

/* In place of a world rank or a tag. */
#define HD_ANY (-1)

typedef enum {
    HD_DOING_NOTHING, /* ended, or one of MPI's helpers */
    HD_DOING_WORK,    /* running, or ready to */
    HD_DOING_CHILD,   /* waiting for a child process */
    HD_DOING_DORMANT, /* asleep until another thread of its process wakes it */
    HD_DOING_INPUT,   /* asleep until something outside its process happens */
    HD_DOING_LOCK,
    HD_DOING_JOIN,
    HD_DOING_POLL, /* little but MPI tests that fail */
    HD_DOING_MPI,
    HD_DOING_SLEEP,      /* for a limited time, or until a timer expires */
    HD_DOING_COLLECTIVE, /* asleep in torch.distributed, whose messages heddle does not see */
    HD_DOING_COUNT
} hd_doing;

static inline bool hd_doing_is_mpi(hd_doing doing)
{
    return doing == HD_DOING_POLL || doing == HD_DOING_MPI;
}

/* One record for each thread. */
#define HD_KIND_WAIT HD_KIND('W', 'A', 'I', 'T')
typedef struct {
    /* By the thread itself. */
    uint64_t serial;   /* of its latest wait or test; the operations that it names carry it */
    uint64_t progress; /* calls that moved the job on */
    uint64_t polls, polling_ns;
    uint32_t function; /* of that wait or test */
    uint32_t blocked;
    uint32_t wants_any; /* one operation is enough to end the wait */
    uint32_t opaque;    /* it also waits for something that is not in the tables */
    /* By the monitor. */
    uint32_t doing;
    uint32_t other_thread; /* that it joins, or that holds the mutex */
} hd_wait_record;

typedef enum {
    HD_OPERATION_NONE,
    HD_OPERATION_SEND,
    HD_OPERATION_RECEIVE, /* or probe */
    HD_OPERATION_COLLECTIVE,
} hd_operation_kind;

/* Of the process: what it has started and not seen finished. */
#define HD_KIND_OPERATION HD_KIND('O', 'P', 'E', 'R')
typedef struct {
    uint64_t comm;   /* its id */
    uint64_t number; /* of a collective on its communicator, from 1 */
    uint64_t serial; /* of the wait that last named it */
    int32_t peer;    /* a world rank, or a collective's root as the call names it */
    int32_t tag;
    uint32_t thread; /* of that wait */
    uint16_t function;
    uint8_t kind;
    uint8_t active;
} hd_operation_record;

/* Of the process: the communicators that it belongs to. */
#define HD_KIND_MEMBER HD_KIND('M', 'E', 'M', 'B')
#define HD_WORLD_COMM 1
typedef struct {
    uint64_t comm;
    uint64_t entered; /* collectives */
    hd_frame made_at;
    int32_t members; /* in both groups of an intercommunicator */
    uint32_t inter;
} hd_member_record;

/* Of the process: messages by communicator, world rank and tag. */
#define HD_KIND_CHANNEL HD_KIND('C', 'H', 'A', 'N')
typedef struct {
    uint64_t comm;
    int32_t peer, tag;
    uint64_t sent, received;
} hd_channel_record;

/* The content of a process's file in the run's folder "beats", rewritten while it lives. */
enum {
    HD_HEARTBEAT_BUSY = 1,   /* a thread goes on by itself: it computes, or its sleep has a limit */
    HD_HEARTBEAT_IN_MPI = 2, /* blocked or polling */
    HD_HEARTBEAT_ASLEEP = 4, /* with no limit */
    HD_HEARTBEAT_LOCKED = 8, /* a thread waits for a mutex or for another's end */
    HD_HEARTBEAT_MARKS = 16, /* the program calls heddle_progress */
    HD_HEARTBEAT_COMPUTES = 32, /* a working thread has really run */
    HD_HEARTBEAT_OUTWARD = 64,  /* a thread may be waiting for a process outside its launch */
    HD_HEARTBEAT_DOZES = 128,   /* a thread sleeps, with a limit */
};
typedef struct {
    uint64_t serial;
    uint64_t changes;    /* grows with progress, and as a thread enters a wait */
    uint64_t starved_ns; /* how long its working threads have waited for a processor */
    uint32_t flags;
    hd_launch_tag launch;
} hd_heartbeat;

static inline uint64_t hd_heartbeat_interval_ns(uint64_t hang_after_ns)
{
    return hang_after_ns / 8 < 50000000 ? 50000000 : hang_after_ns / 8;
}
