#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "core/job/launcher.h"
#include "host/run/program.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

typedef enum {
    LINKED_OTHERWISE,
    LINKED_STATICALLY,
    LINKED_FOR_32_BITS,
    LINKED_WITH_MUSL
} linkage;

static bool names_musl(Elf *elf, const GElf_Phdr *interpreter)
{
    Elf_Data *path = elf_getdata_rawchunk(elf, (int64_t)interpreter->p_offset,
                                          interpreter->p_filesz, ELF_T_BYTE);
    return path && path->d_buf && g_strstr_len(path->d_buf, (gssize)path->d_size, "ld-musl");
}

static linkage linkage_of(Elf *elf)
{
    size_t count;
    if (elf_kind(elf) != ELF_K_ELF || elf_getphdrnum(elf, &count) != 0)
        return LINKED_OTHERWISE;
    if (gelf_getclass(elf) == ELFCLASS32)
        return LINKED_FOR_32_BITS;
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(elf, (int)i, &segment))
            return LINKED_OTHERWISE;
        if (segment.p_type == PT_INTERP)
            return names_musl(elf, &segment) ? LINKED_WITH_MUSL : LINKED_OTHERWISE;
    }
    return LINKED_STATICALLY;
}

static linkage read_linkage(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return LINKED_OTHERWISE;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    linkage found = elf ? linkage_of(elf) : LINKED_OTHERWISE;
    elf_end(elf);
    close(file);
    return found;
}

static bool gains_privileges(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
            (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

bool hd_program_check(const char *path, GError **error)
{
    const char *name = hd_file_name(path);
    /* These only pass the library on, and the loader itself has no loader. */
    if (hd_program_is_launcher(name) || hd_program_is_shell(name) ||
        hd_classify_module(path) == HD_CLASS_LOADER)
        return true;
    if (gains_privileges(path))
        return hd_fail(error,
                       "cannot sample %s: it is setuid, setgid or has capabilities, so the loader "
                       "preloads nothing.\nRun a plain copy of it, as `cp` makes.",
                       path);
    switch (read_linkage(path)) {
    case LINKED_STATICALLY:
        return hd_fail(
            error,
            "cannot sample %s: it is statically linked, so nothing can be preloaded.\n"
            "Link it dynamically, or use `heddle stacks PID`, which works on any program.",
            path);
    case LINKED_FOR_32_BITS:
        return hd_fail(error, "cannot sample %s: it is a 32-bit program.\nBuild it for 64 bits.",
                       path);
    case LINKED_WITH_MUSL:
        return hd_fail(error,
                       "cannot sample %s: it uses musl, which cannot load heddle's library.\nBuild "
                       "it with glibc.",
                       path);
    default:
        return true;
    }
}
