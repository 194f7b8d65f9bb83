/* All that passes between the bridge, which knows CUPTI and NVTX, and the preloaded library, which
 * knows neither. Both come from one build. Nothing here is for signal handlers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a function of the runtime or the driver means to heddle. */
enum {
    HD_CUDA_LAUNCHES_KERNEL = 1 << 0,
    HD_CUDA_LAUNCHES_GRAPH = 1 << 1,
    HD_CUDA_MOVES_DATA = 1 << 2,
    HD_CUDA_WAITS = 1 << 3,
    HD_CUDA_ALLOCATES = 1 << 4,
    HD_CUDA_FREES = 1 << 5,
    HD_CUDA_BEGINS_CAPTURE = 1 << 6,
    HD_CUDA_ENDS_CAPTURE = 1 << 7,
    HD_CUDA_ENDS_CONTEXT = 1 << 8,
    HD_CUDA_LAUNCHES = HD_CUDA_LAUNCHES_KERNEL | HD_CUDA_LAUNCHES_GRAPH,
    HD_CUDA_STARTS_WORK = HD_CUDA_LAUNCHES | HD_CUDA_MOVES_DATA,
};

typedef struct {
    char name[64]; /* as the program spells it */
    unsigned roles;
    bool is_per_thread; /* for it, stream 0 is the calling thread's own */
} hd_cuda_function;

/* Ids as the records of work give them. */
#define HD_CUDA_ANY UINT32_MAX
typedef struct {
    uint32_t context, stream;
} hd_cuda_queue;

typedef struct {
    const hd_cuda_function *function;
    uint32_t correlation; /* the work that the call starts bears the same number */
    uintptr_t anchor;     /* an address in the function's own frame, or deeper */
    uint64_t freed;       /* the address or handle that it is to free */
    const char *kernel;   /* the mangled name of one that it is to launch, or NULL */
} hd_cuda_entry;

typedef struct {
    int result;
    const char *error_name, *error_meaning; /* if `result` is not 0 */
    const char *kernel; /* as at the entry, where a first call may not know it yet */
    /* The rest is for calls that succeeded. */
    hd_cuda_queue queue;    /* that it launched on or waited for */
    bool is_legacy_stream;  /* which also waits for most other streams */
    bool has_drained;       /* all that was in the queue at its start is done */
    uint64_t address, size; /* of what it allocated */
} hd_cuda_outcome;

typedef enum {
    HD_CUDA_KERNEL,
    HD_CUDA_COPY_TO_DEVICE,
    HD_CUDA_COPY_TO_HOST,
    HD_CUDA_COPY_ON_DEVICE,
    HD_CUDA_COPY_ON_HOST,
    HD_CUDA_COPY_TO_PEER,
    HD_CUDA_FILL,
} hd_cuda_work_kind;

typedef struct {
    hd_cuda_work_kind kind;
    const char *kernel;
    uint64_t start_ns, end_ns; /* by `now_ns`; 0 if unknown */
    uint64_t bytes;
    hd_cuda_queue queue;
    uint32_t correlation;
    bool is_in_graph; /* and so on a stream of the driver's choice */
} hd_cuda_work;

/* Has finished work delivered; if `is_final`, unfinished work too. */
typedef void hd_cuda_flush(bool is_final);

typedef struct {
    uint64_t (*now_ns)(void);
    hd_cuda_function (*describe)(const char *symbol);

    /* The driver is starting. True if every call is wanted, and not only those with a role. */
    bool (*greet)(void);
    /* Around the attaching. False if the program uses CUPTI itself. Should it begin to later,
     * `detach` is called; that is NULL if the attaching failed. */
    bool (*claim)(void);
    void (*settle)(void (*detach)(void));
    /* Calls will follow, and work too unless `flush` is NULL. */
    void (*start)(hd_cuda_flush *flush);
    /* Nothing more will follow. */
    void (*stop)(void);
    /* The process exits. */
    void (*finish)(void);
    /* Tells the user why the GPU is not profiled. */
    void (*give_up)(const char *cause_and_cure);

    /* True for a call of the program's own, as against one inside another. Only that is left. */
    bool (*enter)(const hd_cuda_entry *entry);
    void (*leave)(const hd_cuda_outcome *outcome);

    /* From any thread, in any order. */
    void (*add_work)(const hd_cuda_work *work);
    void (*add_dropped)(uint64_t count);

    void (*begin_region)(const char *name);
    void (*end_region)(void);
} hd_cuda_sink;

/* NULL in a process that is not measured. */
const hd_cuda_sink *heddle_cuda_sink(void);
