/* How much memory this process uses, and how much it may use. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t resident_bytes, peak_bytes;
    uint64_t data_bytes; /* the private, writable address space, whether touched or not */
    uint64_t swapped_bytes;
    uint64_t faults, major_faults; /* the first includes the second, which had to wait for a disk */
    uint64_t kernel_ns;
} hd_memory_reading;

/* Opens a descriptor for a moment. False where the system does not say. */
bool hd_os_read_memory(hd_memory_reading *reading);

typedef struct {
    uint64_t faults;     /* of the calling thread */
    uint64_t peak_bytes; /* of the process, or of the program that it was before an exec */
} hd_fault_reading;

/* Opens no descriptor. All zeroes where the system does not say. */
hd_fault_reading hd_os_read_faults(void);

uint64_t hd_os_page_bytes(void);
uint64_t hd_os_host_memory_bytes(void);
