/* The libraries as the loader lists them, in the order of loading. The program is the first.
 * Each function takes the loader's lock, and has let go of it when it returns. */
#pragma once

#include "core/os/linux/elf_image.h"

typedef struct {
    int index;        /* negative for no library */
    const char *path; /* the loader's own text, which goes when the library does */
    hd_loaded_image image;
} hd_listed_library;

/* The first library from `index` on that `matches`, which may be NULL. That function runs under the
 * lock, so no library is unloaded meanwhile, and it must call neither dlopen nor dlsym. */
typedef bool hd_library_test(const hd_listed_library *library, void *context);
hd_listed_library hd_loader_find(int index, hd_library_test *matches, void *context);

/* How many libraries there are, and how many times one has been loaded so far. */
int hd_loader_count(void);
uint64_t hd_loader_loads(void);

hd_listed_library hd_loader_library_holding(uintptr_t address);

/* Visits the references of all libraries. Start with only the filter set, and the index of the
 * first library if that is not 0. */
typedef struct {
    hd_elf_filter filter; /* runs under the lock */
    hd_elf_reference found;
    int library;
    size_t cursor;
} hd_reference_search;
bool hd_loader_next_reference(hd_reference_search *search);

void hd_loader_rebind(const hd_elf_reference *reference, uintptr_t target);
