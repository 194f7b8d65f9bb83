/* Programs with CUDA in them, of which `--check cuda` saw no call. Where the driver cannot start, a
 * static runtime fails every call and tells no tool. */
#pragma once

#include "host/merge/part.h"

typedef struct hd_unchecked_cuda hd_unchecked_cuda;

hd_unchecked_cuda *hd_unchecked_cuda_new(void);
void hd_unchecked_cuda_free(hd_unchecked_cuda *unchecked);

/* The path of `program` if it holds CUDA, or else that of a library in `image` that does, or "". */
const char *hd_unchecked_cuda_holder(hd_unchecked_cuda *unchecked, hd_segment_image *image,
                                     const char *program);

/* `has_notice` if the user has been told why heddle saw nothing of this process. */
void hd_unchecked_cuda_add(hd_unchecked_cuda *unchecked, const hd_process *process,
                           const char *holder, bool is_program, bool has_notice);

/* Adds notices and findings. False if no process was added. */
bool hd_unchecked_cuda_explain(hd_unchecked_cuda *unchecked, hd_job *job, bool others_were_checked);
