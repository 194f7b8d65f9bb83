#include "host/run/macho_obstacle.h"

#include <stddef.h>
#include <string.h>

#define SIGNATURE_MAGIC 0xfade0cc0U
#define CODE_DIRECTORY_SLOT 0
#define HARDENED_RUNTIME 0x10000U
#define VARIANT_ARM64E 2

static uint32_t big_word_at(hd_cursor bytes, uint64_t offset)
{
    hd_cursor_take(&bytes, offset);
    return __builtin_bswap32((uint32_t)hd_cursor_unsigned(&bytes, 4));
}

/* A magic, a size and a count, and then a slot and an offset for each part. */
static uint32_t signature_flags(hd_cursor signature)
{
    if (big_word_at(signature, 0) != SIGNATURE_MAGIC)
        return 0;
    uint64_t end = 12 + 8 * (uint64_t)big_word_at(signature, 8);
    for (uint64_t at = 12; at < end && at < hd_cursor_left(&signature); at += 8) {
        if (big_word_at(signature, at) == CODE_DIRECTORY_SLOT)
            return big_word_at(signature, (uint64_t)big_word_at(signature, at + 4) + 12);
    }
    return 0;
}

static bool names(hd_cursor signature, const char *entitlement)
{
    return memmem(signature.at, hd_cursor_left(&signature), entitlement, strlen(entitlement));
}

static bool is_hardened(const hd_macho *macho)
{
    hd_cursor command = hd_macho_command(macho, HD_MACHO_SIGNATURE);
    uint64_t offset = hd_cursor_unsigned(&command, 4), size = hd_cursor_unsigned(&command, 4);
    hd_cursor signature = hd_macho_table(macho, offset, size);
    return signature_flags(signature) & HARDENED_RUNTIME &&
           !(names(signature, "com.apple.security.cs.allow-dyld-environment-variables") &&
             names(signature, "com.apple.security.cs.disable-library-validation"));
}

static const char *obstacle_in(const hd_macho *macho)
{
    hd_macho_segment restricting;
    if (hd_macho_segment_named(macho, "__RESTRICT", &restricting))
        return "it has a __RESTRICT segment, so macOS inserts no library.\nLink it without that.";
    if (is_hardened(macho))
        return "it is signed with the hardened runtime, so macOS inserts no library.\n"
               "Run a copy that is signed anew with `codesign --force --sign - COPY`.";
    return NULL;
}

const char *hd_macho_obstacle(hd_cursor file, uint32_t processor)
{
    bool has_other = false;
    for (uint32_t index = 0; index < HD_MACHO_PARTS_MAX; index++) {
        hd_macho macho;
        if (!hd_macho_read_file(&macho, hd_macho_part(file, index)))
            continue;
        if (macho.processor == processor && macho.variant != VARIANT_ARM64E)
            return obstacle_in(&macho);
        has_other = true;
    }
    return has_other ? "it is built for another processor than this heddle.\n"
                       "Build both for arm64, or both for x86_64."
                     : NULL;
}
