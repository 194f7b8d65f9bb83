/* stepper FILE: loads a Mach-O library of this processor on Linux, and has the unwinder of macOS
 * walk its stack. For each hexadecimal address on stdin it runs thread_start, stops there, and
 * prints whether the walk was complete and its frames, outermost first. */
#include "core/os/darwin/macho_image.h"
#include "core/os/images.h"
#include "core/os/macho_functions.h"
#include "core/unwind/modules.h"
#include "core/unwind/walker.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define IMAGE_BYTES (1 << 20)

#ifdef __x86_64__
static const uint8_t illegal[] = {0x06};
#else
static const uint8_t illegal[] = {0, 0, 0, 0};
#endif

static uint8_t *image;
static uint8_t *stop, replaced[sizeof illegal];
static hd_walker *walker;
static hd_walk walk;

/* These four stand where dyld's list would be read. */
void hd_loaded_images_start(void)
{
}

bool hd_loaded_images_changed(void)
{
    return true;
}

void hd_loaded_images_list(bool (*known)(uintptr_t key),
                           void (*add)(const hd_loaded_image *, const char *path))
{
    hd_loaded_image described;
    if (!known((uintptr_t)image) && hd_macho_describe(&described, (uintptr_t)image))
        add(&described, "/library");
}

bool hd_loaded_images_list_latest(__attribute__((unused)) bool (*known)(uintptr_t key),
                                  __attribute__((unused)) void (*add)(const hd_loaded_image *,
                                                                      const char *path))
{
    return false;
}

static void put_code(const uint8_t *bytes)
{
    memcpy(stop, bytes, sizeof illegal);
    __builtin___clear_cache((char *)stop, (char *)stop + sizeof illegal);
}

static void on_stop(__attribute__((unused)) int signal, __attribute__((unused)) siginfo_t *info,
                    void *context)
{
    put_code(replaced);
    hd_registers registers;
    hd_registers_from_context(&registers, context);
    walk = hd_walker_walk(walker, &registers, (hd_stack_bounds){0});
}

/* Returns the address of thread_start, or 0. */
static uintptr_t load(const char *path)
{
    static uint8_t bytes[IMAGE_BYTES];
    FILE *file = fopen(path, "rb");
    size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    if (file)
        fclose(file);
    image = mmap(NULL, IMAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
                 -1, 0);
    hd_macho macho;
    if (image == MAP_FAILED || !hd_macho_read_file(&macho, hd_cursor_over(bytes, size)))
        return 0;
    hd_cursor commands = macho.commands;
    for (hd_macho_segment segment; hd_macho_next_segment(&commands, &segment);)
        memcpy(image + segment.range.start, bytes + segment.file_offset, segment.file_size);
    hd_macho_symbols symbols = hd_macho_symbols_of(&macho);
    for (hd_macho_symbol symbol; hd_macho_next_symbol(&symbols, &symbol);) {
        if (strcmp(symbol.name, "thread_start") == 0)
            return (uintptr_t)image + symbol.address;
    }
    return 0;
}

int main(int argc, char **argv)
{
    long (*run)(void) = (long (*)(void))(argc > 1 ? load(argv[1]) : 0);
    walker = hd_walker_create();
    if (!run || !walker || !hd_modules_start())
        return 1;
    sigaction(SIGILL, &(struct sigaction){.sa_sigaction = on_stop, .sa_flags = SA_SIGINFO}, NULL);
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        stop = image + strtoull(line, NULL, 16);
        memcpy(replaced, stop, sizeof replaced);
        put_code(illegal);
        walk = (hd_walk){0};
        run();
        put_code(replaced);
        printf("%d", walk.complete);
        for (uint32_t i = 0; i < walk.depth; i++)
            printf(" %lx", (unsigned long)hd_frame_offset(walk.frames[i].frame));
        putchar('\n');
    }
    return 0;
}
