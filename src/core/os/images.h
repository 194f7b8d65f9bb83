/* The executable and libraries as the system's loader has mapped them, seen without its lock.
 * Signal-safe, except hd_loaded_images_start. */
#pragma once

#include "core/os/loaded_image.h"

void hd_loaded_images_start(void);

/* Calls `add` for each image whose key is not `known`. One caller at a time. */
void hd_loaded_images_list(bool (*known)(uintptr_t key),
                           void (*add)(const hd_loaded_image *, const char *path));

/* The same for the images that were loaded since the last listing, in a time that does not grow
 * with the others. False if it cannot tell which they are. */
bool hd_loaded_images_list_latest(bool (*known)(uintptr_t key),
                                  void (*add)(const hd_loaded_image *, const char *path));

/* Might an image have been loaded since the last listing? Much cheaper than listing. */
bool hd_loaded_images_changed(void);
