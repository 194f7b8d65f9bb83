/* Reads what heddle needs of a call's arguments, within CUPTI's callback for it. */
#pragma once

#include "inject/cuda/cupti/library.h"

typedef struct {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
    const CUpti_CallbackData *data;
    const hd_cuda_function *function;
} hd_callback;

/* Before the call: the address or handle that it is to free, or 0. */
uint64_t hd_arguments_freed(const hd_callback *call);

/* Both after a call that succeeded, so that no bad pointer or handle is followed. */
void hd_arguments_read_allocation(const hd_callback *call, hd_cuda_outcome *outcome);
void hd_arguments_read_queue(const hd_callback *call, hd_cuda_outcome *outcome);
