/* The segment's tables of input and output. Recordings hold the numbers of these enums, so each may
 * only grow at its end. */
#pragma once

#include "core/format/profile.h"

#include <stdbool.h>

typedef enum {
    HD_IO_OPEN,
    HD_IO_READ,
    HD_IO_WRITE,
    HD_IO_SYNC,
    HD_IO_SEEK,
    HD_IO_METADATA, /* close, stat, unlink and the like */
    /* Only the host has these two, which are no calls but sampled time in making or parsing text.
     */
    HD_IO_PRINT,
    HD_IO_SCAN,
    HD_IO_OPERATIONS
} hd_io_operation;

typedef enum {
    HD_IO_FILE,
    HD_IO_FAMILY,   /* files whose names differ only in their numbers, each of which is written N */
    HD_IO_FOLDER,   /* whatever else lies below a folder; the name ends in a star */
    HD_IO_STANDARD, /* a standard stream that is a pipe, a socket or a terminal */
    HD_IO_CHANNEL,  /* any other of those, or a device */
    HD_IO_UNSEEN,   /* only on the host: the bytes that no wrapper saw */
    HD_IO_FILE_KINDS
} hd_io_file_kind;

enum {
    HD_IO_SYNCHRONOUS = 1, /* it was opened with O_SYNC or O_DSYNC */
    HD_IO_OF_MPI = 2,      /* the program gave its name to MPI-IO */
    HD_IO_DESCRIBED = 4,   /* its kind and its file system have been asked for */
};

/* Whether a call is input or output, as opposed to a wait for another process or for a person. */
static inline bool hd_io_is_file_call(hd_io_file_kind kind, hd_io_operation operation)
{
    return kind != HD_IO_CHANNEL && (kind != HD_IO_STANDARD || operation != HD_IO_READ);
}

/* Records of one byte: the names of files, each ended by a zero. */
#define HD_KIND_IO_NAME HD_KIND('I', 'O', 'N', 'M')

/* The files of the process, indexed by id. */
#define HD_KIND_IO_FILE HD_KIND('I', 'O', 'F', 'L')
typedef struct {
    uint64_t key;  /* a hash of the name */
    uint32_t name; /* the index of its first byte */
    uint32_t next_in_bucket;
    _Atomic uint32_t kind;
    _Atomic uint32_t flags;
    _Atomic uint32_t file_system; /* the magic number of statfs(2), or 0 */
    uint32_t spare;
} hd_io_file_record;

/* Bin 0 counts the calls that moved under 64 bytes, and each later one starts 8 times higher. */
#define HD_IO_SIZE_BINS 8

static inline unsigned hd_io_size_bin(uint64_t bytes)
{
    unsigned bin = (63 - (unsigned)__builtin_clzll(bytes | 8)) / 3 - 1;
    return bin < HD_IO_SIZE_BINS ? bin : HD_IO_SIZE_BINS - 1;
}

static inline uint64_t hd_io_bin_start(unsigned bin)
{
    return bin ? 8ULL << 3 * bin : 0;
}

/* After this many calls in a row that each took under this time, few of a tally's calls are timed,
 * and the others are given their mean. */
#define HD_IO_QUICK_RUN 256
#define HD_IO_QUICK_NS 10000

/* One table for the process, with a record for each thread, call path, file and operation. Only
 * that thread writes it. */
#define HD_KIND_IO_TALLY HD_KIND('I', 'O', 'T', 'L')
typedef struct {
    hd_node_id path;
    uint32_t file;
    uint32_t operation;
    uint32_t thread;
    uint64_t calls, failed, bytes;
    uint64_t cycles;
    uint64_t sizes[HD_IO_SIZE_BINS];
    uint32_t next_in_bucket;
    uint32_t spare[3]; /* so that no two threads share a cache line */
} hd_io_tally_record;

/* One record. */
#define HD_KIND_IO_PROCESS HD_KIND('I', 'O', 'P', 'R')
typedef struct {
    _Atomic uint64_t cycles_per_second;
    _Atomic uint64_t unseen_read, unseen_written; /* by the kernel's count */
} hd_io_process_record;

/* Writes the name of the family of the file `name`, which is never longer. False if the name has no
 * number in it. Signal-safe. `family` may be `name` itself. */
static inline bool hd_io_name_family(const char *name, char *family)
{
    bool has_number = false;
    for (bool in_number = false; *name; name++) {
        bool is_digit = *name >= '0' && *name <= '9';
        if (!is_digit || !in_number)
            *family++ = is_digit ? 'N' : *name;
        has_number |= in_number = is_digit;
    }
    *family = '\0';
    return has_number;
}
