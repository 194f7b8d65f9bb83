/* Asks this machine's NVIDIA driver about itself and its GPUs. */
#pragma once

#include <stdbool.h>

#define HD_CUDA_DEVICES_MAX 16

typedef struct {
    char name[96];
    int capability; /* 90 for compute capability 9.0 */
} hd_cuda_device;

typedef struct {
    bool has_answered; /* false if it crashed or hung */
    bool is_present;
    int version; /* the newest CUDA that it serves, such as 12040 */
    int result;  /* of starting it */
    int device_count;
    hd_cuda_device devices[HD_CUDA_DEVICES_MAX];
} hd_cuda_driver;

hd_cuda_driver hd_cuda_driver_ask(void);
