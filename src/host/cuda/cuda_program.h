/* What an executable's file says of its use of CUDA. The file may be anything. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Which later GPUs run code for a given one, as nvcc's suffixes say. */
typedef enum {
    HD_CUDA_FOR_LATER,  /* all for PTX; otherwise those of its generation */
    HD_CUDA_FOR_FAMILY, /* "f": those of its generation */
    HD_CUDA_FOR_ONE,    /* "a": none */
    HD_CUDA_REACHES
} hd_cuda_reach;

/* Kernels compiled for one architecture. */
typedef struct {
    guint unit; /* the same for all forms of one source file */
    int capability;
    hd_cuda_reach reach;
    bool is_ptx;
    int oldest_driver; /* that can compile this PTX, such as 12040 */
} hd_cuda_code;

typedef struct {
    bool has_shared_runtime;
    int runtime_major; /* 0 if unknown */
    GArray *code;      /* hd_cuda_code, by rising unit */
} hd_cuda_program;

/* NULL unless it holds kernels or the runtime, or needs the shared one. */
hd_cuda_program *hd_cuda_program_read(const char *path);
void hd_cuda_program_free(hd_cuda_program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_cuda_program, hd_cuda_program_free)

/* Reads only the list of sections, so it is quick for any library. */
bool hd_file_has_kernels(const char *path);

/* Has every unit some code that such a GPU can run with a driver of that version? */
bool hd_cuda_program_runs_on(const hd_cuda_program *program, int capability, int driver);

/* "sm_80, sm_90, compute_90", as nvcc names them; to be freed. */
char *hd_cuda_program_targets(const hd_cuda_program *program);
