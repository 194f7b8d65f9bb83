#include "inject/interpose/linux/loader.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    int first;
    hd_library_test *matches;
    void *context;
    hd_listed_library latest;
} library_search;

static int visit(struct dl_phdr_info *info, __attribute__((unused)) size_t size, void *data)
{
    library_search *search = data;
    hd_listed_library *library = &search->latest;
    if (++library->index < search->first)
        return false;
    library->path = info->dlpi_name;
    library->image = hd_elf_image_at(info->dlpi_addr, (uintptr_t)info->dlpi_phdr, info->dlpi_phnum);
    return !search->matches || search->matches(library, search->context);
}

hd_listed_library hd_loader_find(int index, hd_library_test *matches, void *context)
{
    const hd_listed_library none = {.index = -1, .path = ""};
    library_search search = {index, matches, context, none};
    return dl_iterate_phdr(visit, &search) ? search.latest : none;
}

static int count_one(__attribute__((unused)) struct dl_phdr_info *info,
                     __attribute__((unused)) size_t size, void *count)
{
    ++*(int *)count;
    return false;
}

int hd_loader_count(void)
{
    int count = 0;
    dl_iterate_phdr(count_one, &count);
    return count;
}

static int read_loads(struct dl_phdr_info *info, __attribute__((unused)) size_t size, void *loads)
{
    *(uint64_t *)loads = info->dlpi_adds;
    return true;
}

uint64_t hd_loader_loads(void)
{
    uint64_t loads = 0;
    dl_iterate_phdr(read_loads, &loads);
    return loads;
}

static bool holds(const hd_listed_library *library, void *address)
{
    return hd_address_range_holds(library->image.extent, (uintptr_t)address, 1);
}

hd_listed_library hd_loader_library_holding(uintptr_t address)
{
    return hd_loader_find(0, holds, (void *)address);
}

static bool has_next_reference(const hd_listed_library *library, void *context)
{
    hd_reference_search *search = context;
    if (library->index != search->library)
        search->cursor = 0;
    search->library = library->index;
    return hd_elf_next_reference(&library->image, search->filter, &search->cursor, &search->found);
}

bool hd_loader_next_reference(hd_reference_search *search)
{
    return hd_loader_find(search->library, has_next_reference, search).index >= 0;
}

void hd_loader_rebind(const hd_elf_reference *reference, uintptr_t target)
{
    void *page = (void *)((uintptr_t)reference->word & -(uintptr_t)getpagesize());
    if (reference->is_sealed && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0)
        return;
    *reference->word = target;
    if (reference->is_sealed)
        mprotect(page, 1, PROT_READ);
}
