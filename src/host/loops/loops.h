/* What the merge has learnt about a job's hot functions and their loops. Times are of work, summed
 * over all threads. Recordings hold the numbers of these enums. */
#pragma once

#include "host/model/paths.h"

typedef enum {
    HD_BUILD_UNJUDGED, /* its bytes could not be decoded, or hold data */
    HD_BUILD_OPTIMISED,
    HD_BUILD_UNOPTIMISED_BY_FLAGS,
    HD_BUILD_UNOPTIMISED_BY_CODE,
    HD_BUILDS,
} hd_build;

/* Something that the sampled registers showed. */
typedef struct {
    uint64_t ns; /* the time in user code that those samples stand for */
    uint32_t samples;
    hd_id site; /* of the instruction that was seen at it most often */
} hd_symptom;

typedef struct {
    uint32_t step;
    hd_id site;     /* its costliest line, outside any inlined call */
    hd_id hot_site; /* the same, inside those */
    hd_build build;
    uint64_t time_ns;
    uint64_t user_ns; /* the part of that on a processor and outside the kernel */
    hd_symptom denormal, false_sharing;
} hd_hot_function;

/* How a loop's iterations stand to each other. */
typedef enum {
    HD_SHAPE_UNKNOWN,
    HD_SHAPE_STREAM,     /* each takes the next elements of arrays */
    HD_SHAPE_SUM,        /* likewise, and adds to a result */
    HD_SHAPE_RECURRENCE, /* each needs the result of the last */
    HD_SHAPES,
} hd_shape;

/* Of the instructions in a loop, less those of the loops in it. One may be of several kinds. */
typedef struct {
    uint32_t instructions, arithmetic, memory, divisions, calls;
    uint32_t floating, packed; /* floating-point arithmetic, and the part of it that is vector */
    uint32_t vector_bits;      /* 0 for a scalar loop */
    bool is_baseline;          /* its vectors use only what every such processor has */
} hd_mix;

/* What the sampled registers showed of an innermost loop's addresses. */
typedef struct {
    hd_shape shape;
    uint64_t stride;     /* in bytes, if it leaves most of each cache line unused; else 0 */
    bool stride_is_mean; /* it was estimated between samples */
    bool stride_is_hot;  /* the time is at those accesses, and their lines are too many to stay
                            cached */
    bool is_far;         /* its data is far larger than a processor's own caches */
    uint64_t trips;      /* the most iterations that a sample had ahead; 0 if unknown */
} hd_pattern;

typedef struct {
    guint function; /* an index among the hot functions */
    guint parent;   /* an index plus one, or 0 */
    uint32_t depth; /* from 1 */
    uint64_t address;
    hd_id site;     /* where the source has the loop */
    hd_id hot_site; /* its strided access, or else its costliest line */
    uint32_t first_line, last_line;
    uint64_t user_ns;
    uint32_t processor_bits; /* of the narrowest processor that it was sampled on; 0 if unknown */
    uint32_t denormal_samples, sharing_samples, register_samples;
    hd_mix mix;
    hd_pattern pattern;
} hd_loop;

/* The time of the samples that ended at one site, and of those in calls from it, as far as it is a
 * loop's. */
typedef struct {
    guint loop;
    hd_id site;
    uint64_t own_ns, called_ns;
} hd_loop_time;

typedef struct {
    guint function;
    uint64_t address;
    hd_id site;  /* innermost */
    hd_id outer; /* the same, outside any inlined call */
    uint32_t depth;
    bool follows_gap;
    uint64_t time_ns;
    const char *text;
} hd_listed_instruction;

typedef struct {
    GArray *functions;    /* hd_hot_function */
    GArray *loops;        /* hd_loop; a parent precedes its children */
    GArray *times;        /* hd_loop_time */
    GArray *instructions; /* hd_listed_instruction, by function and address */
    GStringChunk *texts;
    bool were_sought; /* by a heddle that has a decoder */
} hd_loops;

hd_loops *hd_loops_new(void);
void hd_loops_free(hd_loops *loops);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_loops, hd_loops_free)

static inline hd_hot_function *hd_hot_function_at(const hd_loops *loops, guint index)
{
    return &g_array_index(loops->functions, hd_hot_function, index);
}

static inline hd_loop *hd_loop_at(const hd_loops *loops, guint index)
{
    return &g_array_index(loops->loops, hd_loop, index);
}

static inline double hd_vector_share(const hd_mix *mix)
{
    return mix->floating ? (double)mix->packed / mix->floating : 0;
}

static inline bool hd_is_unoptimised(const hd_hot_function *function)
{
    return function->build >= HD_BUILD_UNOPTIMISED_BY_FLAGS;
}
