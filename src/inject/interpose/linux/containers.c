/* Apptainer passes LD_PRELOAD into the image, where a library that does not fit the C library would
 * stop every program. So as Apptainer loads, heddle's libraries leave that list, and the starter
 * brings them back where they fit. */
#include "core/base/string_builder.h"
#include "core/format/options.h"
#include "core/format/starter.h"
#include "core/job/launcher.h"
#include "core/job/run_folder.h"
#include "core/job/snapshot_request.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* From the linker. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));

static int32_t highest_glibc_among(const ElfW(Verneed) * need, const char *names)
{
    int32_t highest = 0;
    const char *at = (const char *)need + need->vn_aux;
    for (unsigned i = 0; i < need->vn_cnt; i++) {
        const ElfW(Vernaux) *version = (const ElfW(Vernaux) *)at;
        const char *name = names + version->vna_name, *minor = name + strlen("GLIBC_2.");
        int32_t number = hd_starts_with(name, "GLIBC_2.") ? (int32_t)hd_read_number(&minor, 10) : 0;
        highest = number > highest ? number : highest;
        at += version->vna_next;
    }
    return highest;
}

/* The loader makes some addresses of the dynamic section absolute, and leaves others. */
static const char *own_table(ElfW(Sxword) tag)
{
    uintptr_t base = (uintptr_t)__ehdr_start;
    for (const ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return (const char *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0));
    }
    return NULL;
}

static int32_t least_glibc(void)
{
    int32_t least = 0;
    for (const char *at = own_table(DT_VERNEED); at;) {
        const ElfW(Verneed) *need = (const ElfW(Verneed) *)at;
        int32_t minor = highest_glibc_among(need, own_table(DT_STRTAB));
        least = minor > least ? minor : least;
        at = need->vn_next ? at + need->vn_next : NULL;
    }
    return least;
}

/* Sets `variable` to the entries of `list` that are heddle's, or to the others. */
static void set_part(const char *variable, const char *list, bool wants_own)
{
    char *copy = strdup(list), *part = calloc(strlen(list) + 1, 1), *end = part;
    for (char *rest = copy, *entry; part && (entry = strsep(&rest, ": "));) {
        if (*entry && hd_starts_with(hd_file_name(entry), "libheddle-") == wants_own)
            end = stpcpy(stpcpy(end, end > part ? ":" : ""), entry);
    }
    if (part && *part)
        setenv(variable, part, 1);
    else
        unsetenv(variable);
    free(copy);
    free(part);
}

static bool starts_container(char *const *words)
{
    while (*words && strcmp(*words, "exec") != 0 && strcmp(*words, "run") != 0)
        words++;
    return *words != NULL;
}

static void call_starter(const char *preloads, const char *folder)
{
    const char *others = getenv("LD_AUDIT");
    Dl_info own;
    char *list, least_text[16];
    if (!dladdr(__ehdr_start, &own) ||
        asprintf(&list, "%.*s" HD_STARTER_LIBRARY "%s%s",
                 (int)(hd_file_name(own.dli_fname) - own.dli_fname), own.dli_fname,
                 others ? ":" : "", others ? others : "") < 0)
        return;
    int32_t least = least_glibc();
    hd_format_into(least_text, sizeof least_text, "%d", least);
    setenv(HD_VARIABLE_LEAST_GLIBC, least_text, 1);
    set_part(HD_VARIABLE_PRELOAD, preloads, true);
    setenv("LD_AUDIT", list, 1);
    free(list);
    hd_note_write(folder, HD_FILE_CONTAINER, &least, sizeof least);
}

/* glibc gives constructors the arguments of main. Go reads the environment that the kernel gave it,
 * so only an exec can change that. */
__attribute__((constructor(101))) static void prepare_container(int count, char **words)
{
    const char *preloads = getenv("LD_PRELOAD"), *folder = getenv(HD_VARIABLE_PARTS);
    if (count < 1 || !hd_program_runs_containers(hd_file_name(*words)) || !folder || !preloads ||
        !strstr(preloads, "libheddle-"))
        return;
    /* The loader complains where the starter is not bound, which a job that never asked for heddle
     * must not see. Inside a container, the starter would undo all this. */
    if (starts_container(words) && !hd_is_in_sites_job() && !getenv(HD_VARIABLE_CONTAINER))
        call_starter(preloads, folder);
    set_part("LD_PRELOAD", preloads, false);
    execv((const char *)getauxval(AT_EXECFN), words);
}
