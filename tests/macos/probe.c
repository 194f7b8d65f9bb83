/* probe unwind FILE: the compact entry for each hexadecimal offset on stdin.
 * probe obstacle FILE: what would keep a heddle for arm64 out of the program.
 * probe damage FILE: reads damaged copies that end at a page which cannot be read. */
#include "core/os/macho_functions.h"
#include "core/unwind/compact.h"
#include "host/run/macho_obstacle.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define ROUNDS 3000
#define GUARD_BYTES (1 << 16)

static hd_cursor unwind_data(const hd_macho *macho)
{
    return hd_macho_section_bytes(macho, "__TEXT", "__unwind_info");
}

static void print_entries(const hd_macho *macho)
{
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        hd_compact_entry entry;
        if (hd_compact_find(unwind_data(macho), g_ascii_strtoull(line, NULL, 16), &entry))
            printf("%x %x\n", entry.start, entry.encoding);
        else
            puts("none");
    }
}

/* Returns how many functions could be named. */
static size_t read_everything(hd_cursor file)
{
    hd_macho macho;
    hd_macho_obstacle(file, HD_MACHO_ARM64);
    if (!hd_macho_read_file(&macho, hd_macho_part(file, 0)))
        return 0;
    hd_macho_is_whole(&macho);
    size_t named = 0;
    hd_macho_symbols symbols = hd_macho_symbols_of(&macho);
    for (hd_macho_symbol symbol; named < 4 && hd_macho_next_symbol(&symbols, &symbol);) {
        hd_compact_entry entry;
        hd_compact_find(unwind_data(&macho), symbol.address - macho.base, &entry);
        const char *name =
            hd_macho_name_at(&macho, hd_macho_function_at(&macho, symbol.address).start);
        named += name && strlen(name) > 0;
    }
    return named;
}

/* Most of a file is padding, so the damage goes where there is something. */
static void damage(hd_cursor file)
{
    size_t whole = hd_cursor_left(&file), room = (whole / GUARD_BYTES + 1) * GUARD_BYTES;
    uint8_t *memory =
        mmap(NULL, room + GUARD_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory + room, GUARD_BYTES, PROT_NONE);
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    int named = 0;
    for (int round = 0; round < ROUNDS; round++) {
        int size = round % 4 ? (int)whole : g_rand_int_range(random, 1, (int)whole);
        uint8_t *copy = memcpy(memory + room - size, file.at, size);
        for (int changes = 0; changes < 6;) {
            int at = g_rand_int_range(random, 0, size);
            if (file.at[at]) {
                int near = at + g_rand_int_range(random, 0, 4);
                copy[MIN(near, size - 1)] = round % 2 ? 0xff : (uint8_t)g_rand_int(random);
                changes++;
            }
        }
        named += read_everything(hd_cursor_over(copy, size)) > 0;
    }
    printf("%d %d\n", named, ROUNDS);
}

int main(int argc, char **argv)
{
    g_autofree char *bytes = NULL;
    gsize size;
    if (argc != 3 || !g_file_get_contents(argv[2], &bytes, &size, NULL))
        return 2;
    hd_cursor file = hd_cursor_over(bytes, size);
    hd_macho macho;
    if (strcmp(argv[1], "obstacle") == 0) {
        const char *obstacle = hd_macho_obstacle(file, HD_MACHO_ARM64);
        fputs(obstacle ? obstacle : "", stdout);
    } else if (strcmp(argv[1], "damage") == 0) {
        damage(file);
    } else if (hd_macho_read_file(&macho, file)) {
        print_entries(&macho);
    }
    return 0;
}
