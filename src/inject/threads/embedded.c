#include "inject/threads/embedded.h"

#include "core/base/attributes.h"
#include "core/unwind/module_table.h"
#include "inject/threads/registry.h"

#include <link.h>
#include <stdatomic.h>
#include <string.h>

/* Searching reads the data from disk, which is too slow for the largest libraries. */
#define SEARCHED_BYTES_MAX (16 << 20)

/* A library may also be the runtime itself, under a name that no agent knows. */
#define OBSTACLES(runtime)                                                            \
    runtime " is linked into it statically.\nLink that runtime as a shared library.", \
        "it is a renamed " runtime ", or has one linked in.\n"                        \
        "Use the shared library under its own name, which may go on after a hyphen."

/* Texts of the runtimes' own, which stripping leaves in place. */
static const struct {
    const char *text, *in_program, *in_library;
} signs[] = {
    {"\nlibgomp: ", OBSTACLES("libgomp")},
    {"LLVM OMP version: ", OBSTACLES("libomp")},
    {"Intel(R) OMP version: ", OBSTACLES("libiomp5")},
    {"TBB: INTERFACE VERSION", OBSTACLES("TBB")},
    {"OpenCilk runtime already executing", OBSTACLES("OpenCilk")},
    {"Cilk runtime error: ", OBSTACLES("Cilk Plus")},
};

static const char *search(const hd_loaded_image *image)
{
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)image->headers;
    for (const ElfW(Phdr) *segment = segments; segment < segments + image->header_count;
         segment++) {
        if (segment->p_type != PT_LOAD || segment->p_flags != PF_R)
            continue;
        for (size_t sign = 0; sign < HD_COUNT(signs); sign++) {
            if (memmem((const void *)(image->bias + segment->p_vaddr),
                       HD_MIN(segment->p_filesz, SEARCHED_BYTES_MAX), signs[sign].text,
                       strlen(signs[sign].text)))
                return image->entry ? signs[sign].in_program : signs[sign].in_library;
        }
    }
    return NULL;
}

/* Not through dl_iterate_phdr, whose lock a fork may have left taken. */
const char *hd_embedded_runtime(const hd_module *module, uintptr_t routine)
{
    static _Atomic uint8_t searched[HD_MODULE_LIMIT / 8 + 1];
    uint8_t bit = 1U << module->id % 8;
    hd_module_hold hold;
    if (atomic_fetch_or(&searched[module->id / 8], bit) & bit || hd_agents_disowned(module) ||
        hd_frame_is_system(hd_frame_make(module->id, 0)) ||
        hd_module_hold_take(&hold, routine, true) != HD_HOLD_TAKEN)
        return NULL;
    hd_loaded_image image = *hold.image;
    hd_module_hold_release(&hold);
    return search(&image);
}
