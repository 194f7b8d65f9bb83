/* The executable or a library, as the system's loader has mapped it. Signal-safe. */
#pragma once

#include "core/os/peek.h"

#define HD_IMAGE_BUILD_ID_MAX 32
#define HD_IMAGE_MARKS_MAX 4

typedef struct {
    uintptr_t key; /* differs between any two images that are loaded at once */
    uintptr_t bias;
    hd_address_range extent;
    /* The widest gap in it. The kernel leaves the loader's unmapped, so a library may lie there. */
    hd_address_range gap;
    uintptr_t entry;        /* of a program or of the loader; otherwise 0 */
    uintptr_t unwind_index; /* .eh_frame_hdr, or 0 */
    uintptr_t headers;
    uint32_t header_count;
    bool permanent; /* known never to be unloaded */
    uint8_t mark_count;
    uint8_t build_id_size;
    uint8_t build_id[HD_IMAGE_BUILD_ID_MAX];
    struct {
        uintptr_t address;
        uint32_t value;
    } marks[HD_IMAGE_MARKS_MAX]; /* words that tell it from another image in the same place */
} hd_loaded_image;

/* Is it still loaded? Safe at any time. */
static inline bool hd_loaded_image_present(const hd_loaded_image *image)
{
    for (unsigned i = 0; i < image->mark_count && !image->permanent; i++) {
        if (!hd_peek_equals(image->marks[i].address, image->marks[i].value))
            return false;
    }
    return true;
}

/* The rest read the image directly: the caller sees to it that it stays loaded. */

/* The readable segment around `address`, or an empty range. */
hd_address_range hd_loaded_image_segment(const hd_loaded_image *image, uintptr_t address);

/* Likewise, if that segment holds code. */
hd_address_range hd_loaded_image_code(const hd_loaded_image *image, uintptr_t address);

/* Is the word at `address` read-only once the image is loaded, as its GOT is? */
bool hd_loaded_image_is_constant(const hd_loaded_image *image, uintptr_t address);

/* For an address without unwind data: is it in the start-up and shut-down routines that the
 * toolchain adds to every image? */
bool hd_loaded_image_in_toolchain_stub(const hd_loaded_image *image, uintptr_t address);
