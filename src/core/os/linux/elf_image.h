/* Describes an ELF image from its headers in memory, with checked reads.
 * Signal-safe; one caller at a time. */
#pragma once

#include "core/os/images.h"

/* Each takes the image's bias as given, and sets its key to the address of the dynamic section. */
bool hd_elf_describe_from_segments(hd_loaded_image *image, uintptr_t headers, size_t count);
bool hd_elf_describe_from_header(hd_loaded_image *image, uintptr_t header);

/* Adds the present value of an aligned word to the image's marks. */
void hd_elf_mark(hd_loaded_image *image, uintptr_t address);

/* The pages of the first segment, as the kernel lists them. Of the image described last. */
hd_address_range hd_elf_first_mapping(const hd_loaded_image *image, uintptr_t page_size);
