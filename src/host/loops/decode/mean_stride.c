#include "host/loops/decode/mean_stride.h"

#include <math.h>

#define SHORTEST_ROW_BYTES 512
/* Over fewer iterations, the outer loops' own steps would count for too much. */
#define LEAST_ITERATIONS 16
#define LEAST_ESTIMATES 8
#define AGREEING_SHARE 0.7
#define TOLERANCE 0.15

static const hd_instruction *instruction_at(const hd_flow_graph *graph, const GArray *path,
                                            guint position)
{
    return hd_flow_instruction(graph, g_array_index(path, guint, position % path->len));
}

/* The registers give it if they have not changed since the access, or will not until the next. */
static bool address_in(const hd_flow_graph *graph, const GArray *path, guint position,
                       const hd_progress_sample *sample, uint64_t *address)
{
    const hd_access *access = &instruction_at(graph, path, position)->access;
    uint32_t since = 0, until = 0;
    for (guint at = position; at % path->len != sample->position; at++)
        since |= instruction_at(graph, path, at)->writes;
    for (guint at = sample->position; at % path->len != position; at++)
        until |= instruction_at(graph, path, at)->writes;
    const hd_sampled_registers *own = sample->registers;
    return hd_access_address(access, own->values, ~since, own->bias, address) ||
           hd_access_address(access, own->values, ~until, own->bias, address);
}

/* Several accesses from the same registers may fill a cache line between them. */
static bool has_neighbour(const hd_flow_graph *graph, const GArray *path, const hd_access *access)
{
    for (guint position = 0; position < path->len; position++) {
        const hd_access *other = &instruction_at(graph, path, position)->access;
        if (other->size && other->base == access->base && other->index == access->index &&
            other->offset != access->offset)
            return true;
    }
    return false;
}

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static hd_mean_stride stride_at(const hd_flow_graph *graph, const GArray *path,
                                const GArray *samples, guint position)
{
    hd_mean_stride found = {.position = position};
    g_autoptr(GArray) estimates = g_array_new(FALSE, FALSE, sizeof(double));
    const hd_progress_sample *last = NULL;
    uint64_t address, last_address = 0;
    for (guint i = 0; i < samples->len; i++) {
        const hd_progress_sample *sample = &g_array_index(samples, hd_progress_sample, i);
        if (!address_in(graph, path, position, sample, &address))
            continue;
        double iterations = last && last->registers->process == sample->registers->process &&
                                    last->registers->thread == sample->registers->thread
                                ? (double)sample->iteration - (double)last->iteration
                                : 0;
        if (fabs(iterations) >= LEAST_ITERATIONS) {
            double estimate = (double)(int64_t)(address - last_address) / iterations;
            g_array_append_val(estimates, estimate);
            found.iterations = MAX(found.iterations, (uint64_t)fabs(iterations));
        }
        last = sample;
        last_address = address;
    }
    if (estimates->len < LEAST_ESTIMATES)
        return found;
    g_array_sort(estimates, rising);
    double middle = g_array_index(estimates, double, estimates->len / 2);
    guint agreeing = 0;
    for (guint i = 0; i < estimates->len; i++)
        agreeing += fabs(g_array_index(estimates, double, i) - middle) <= TOLERANCE * fabs(middle);
    if (agreeing >= AGREEING_SHARE * estimates->len && fabs(middle) >= SHORTEST_ROW_BYTES)
        found.bytes = (uint64_t)fabs(middle);
    return found;
}

hd_mean_stride hd_find_mean_stride(const hd_flow_graph *graph, const GArray *path,
                                   const GArray *samples)
{
    for (guint position = 0; samples->len && position < path->len; position++) {
        const hd_access *access = &instruction_at(graph, path, position)->access;
        if (!access->size || access->size > 16 || has_neighbour(graph, path, access))
            continue;
        hd_mean_stride found = stride_at(graph, path, samples, position);
        if (found.bytes)
            return found;
    }
    return (hd_mean_stride){0};
}
