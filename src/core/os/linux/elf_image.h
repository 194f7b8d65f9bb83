/* Reads the headers and the dynamic section of an ELF image in memory. Signal-safe. */
#pragma once

#include "core/os/loaded_image.h"

/* These four check their reads, and allow one caller at a time. */

/* Each takes the image's bias as given, and sets its key to the address of the dynamic section. */
bool hd_elf_describe_from_segments(hd_loaded_image *image, uintptr_t headers, size_t count);
bool hd_elf_describe_from_header(hd_loaded_image *image, uintptr_t header);

/* Adds the present value of an aligned word to the image's marks. */
void hd_elf_mark(hd_loaded_image *image, uintptr_t address);

/* The pages of the first segment, as the kernel lists them. Of the image described last. */
hd_address_range hd_elf_first_mapping(const hd_loaded_image *image, uintptr_t page_size);

/* The rest read the image directly: the caller sees to it that the image stays loaded. */

/* An image without its build id and marks. */
hd_loaded_image hd_elf_image_at(uintptr_t bias, uintptr_t headers, size_t count);

/* Does the name of a symbol that the image defines or needs end with `name`? */
bool hd_elf_mentions(const hd_loaded_image *image, const char *name);

/* The bytes of the symbol that the image exports by this name, or an empty range at 0. */
hd_address_range hd_elf_definition(const hd_loaded_image *image, const char *name);

static inline bool hd_elf_defines(const hd_loaded_image *image, const char *name)
{
    return hd_elf_definition(image, name).start != 0;
}

/* The image's own name, and that of each library that it needs in turn. NULL if there is none. */
const char *hd_elf_soname(const hd_loaded_image *image);
const char *hd_elf_needed(const hd_loaded_image *image, size_t index);

/* A writable word that the loader sets to the address of another image's symbol. */
typedef struct {
    const char *name;
    uintptr_t *word;
    bool is_weak;
    bool is_call;   /* through the PLT, so the loader may not have set the word yet */
    bool is_sealed; /* the loader has made the word's page read-only since */
} hd_elf_reference;

typedef struct {
    bool includes_calls;
    bool (*is_wanted)(const hd_elf_reference *reference); /* is_sealed is not set yet */
} hd_elf_filter;

/* Finds the next reference that passes the filter. `*cursor` starts as 0. */
bool hd_elf_next_reference(const hd_loaded_image *image, hd_elf_filter filter, size_t *cursor,
                           hd_elf_reference *found);
