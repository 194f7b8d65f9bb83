/* The live segment: all that one process image has measured, in shared memory that outlives it.
 * A checkpoint is a copy of its used part, so one reader serves both.
 *
 * A header is followed by blocks. The blocks of one kind and owner form a table of fixed-size
 * records. Nothing moves or is freed, a record of all zeroes is unused, and readers skip kinds
 * that they do not know. A reader may meet a reference to a record that it cannot see yet. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define HD_SEGMENT_MAGIC "HEDDLESG"
/* Raise the version when a record changes its meaning. Every version has the same header. */
#define HD_SEGMENT_VERSION 2
#define HD_BLOCK_ALIGNMENT 64
#define HD_SEGMENT_FIRST_BYTES (16 << 10) /* backed at once: the header and the first tables */
#define HD_SEGMENT_BYTES (512 << 20)      /* address space only: pages are backed as tables grow */
#define HD_NO_RANK (-1)

/* Four letters name a table's kind, so that features need no central list. */
#define HD_KIND(a, b, c, d) \
    ((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24)

/* The owner of a table is a thread's number, from 0, or the whole process. */
#define HD_OWNER_PROCESS UINT32_MAX

typedef enum {
    HD_ENDING_UNSEEN, /* still running, or killed with no chance to say so */
    HD_ENDING_EXIT,
    HD_ENDING_EXEC,
    HD_ENDING_SIGNAL,
} hd_ending;

/* Times named *_ns count from the process's start unless they say otherwise. */
typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t header_size;
    _Atomic uint64_t used; /* bytes, this header included */
    uint64_t checksum;     /* in a checkpoint: of the used bytes, with this field zero */
    uint64_t run_id;
    uint64_t start_epoch_ns;
    uint64_t start_monotonic_ns;
    _Atomic uint64_t alive_ns; /* the process was last seen alive */
    _Atomic uint64_t resident_bytes;
    int32_t pid;
    int32_t parent_pid;
    int32_t rank;   /* in its world */
    int32_t ranks;  /* the size of its world, or 0 if unknown */
    uint64_t world; /* tells apart the launches and spawns of one run; see launch_note.h */
    uint32_t ending;
    int32_t ending_signal;
    char host[72];
    char program[64];
    _Atomic uint32_t starved; /* a table could not grow, for want of memory */
    uint32_t spawned;         /* 0 unless by MPI_Comm_spawn; then the tag of its launch */
    uint64_t header_checksum; /* in a checkpoint: of the fields above but `checksum`; 0 for none */
    char parts[3840];         /* the folder that its checkpoints go to */
} hd_segment_header;

typedef struct {
    _Atomic uint64_t size; /* bytes, this header included */
    _Atomic uint32_t kind; /* written last; 0 marks a block to skip */
    uint32_t owner;
    uint32_t record_size;
    uint32_t first_index;
    uint32_t capacity;
    char spare[36];
} hd_block_header;

_Static_assert(sizeof(hd_segment_header) == 4096, "the layout is a file format");
_Static_assert(sizeof(hd_block_header) == HD_BLOCK_ALIGNMENT, "records start on a cache line");
