/* Makes a launcher carry heddle to other hosts where it would not: Open MPI's, and a srun that is
 * told to export little. This runs in the launcher as it loads, so it also works where a script
 * starts the launcher. */
#include "core/base/string_builder.h"
#include "core/format/launch_note.h"
#include "core/format/options.h"
#include "core/job/launcher.h"
#include "inject/interpose/linux/definitions.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define PREFIX "HEDDLE_"
#define USER_LIST "mca_base_env_list"

/* Is this entry of the environment one that heddle sets? */
static bool is_ours(const char *entry)
{
    return hd_starts_with(entry, PREFIX) || hd_starts_with(entry, "ASAN_OPTIONS=") ||
           hd_starts_with(entry, "CUDA_INJECTION64_PATH=") ||
           hd_starts_with(entry, "NVTX_INJECTION64_PATH=") ||
           (getenv(PREFIX "CUDA_SYNC") && hd_starts_with(entry, "CUDA_LAUNCH_BLOCKING="));
}

/* `list` and the names to carry, joined by `separator`. The launcher keeps the memory. */
static char *with_our_names(const char *list, char separator)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return NULL;
    if (list && *list)
        fprintf(stream, "%s%c", list, separator);
    fputs("LD_PRELOAD", stream);
    /* A library whose path has a space is preloaded by its name alone. */
    const char *preload = getenv("LD_PRELOAD");
    bool needs_search_path = preload && *preload != '/';
    for (char **entry = environ; *entry; entry++)
        if (is_ours(*entry) || (needs_search_path && hd_starts_with(*entry, "LD_LIBRARY_PATH=")))
            fprintf(stream, "%c%.*s", separator, (int)strcspn(*entry, "="), *entry);
    fclose(stream);
    return text;
}

static void extend(const char *variable, const char *otherwise, char separator)
{
    const char *old = getenv(variable);
    if (old && strstr(old, HD_VARIABLE_RUN_ID))
        return;
    char *list = with_our_names(old ? old : otherwise, separator);
    if (list)
        setenv(variable, list, 1);
    free(list);
}

static bool file_lists_variables(const char *folder, const char *name)
{
    char path[PATH_MAX + 64], line[256];
    snprintf(path, sizeof path, "%s/%s", folder ? folder : "", name);
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file)) {
        const char *start = line + strspn(line, " \t");
        found = !strncmp(start, USER_LIST, strlen(USER_LIST)) || !strncmp(start, "-x", 2);
    }
    if (file)
        fclose(file);
    return found;
}

/* Our list would then clash with the user's, which ends the job, or hide it. */
static bool files_may_list_variables(char **words)
{
    for (char **word = words; *word; word++) {
        const char *option = *word + strspn(*word, "-");
        if (option != *word && (!strcmp(option, "tune") || !strcmp(option, "am")))
            return true;
    }
    char program[PATH_MAX],
        *slash = realpath("/proc/self/exe", program) ? strrchr(program, '/') : NULL;
    if (slash)
        *slash = '\0';
    return getenv("OMPI_MCA_mca_base_envar_file_prefix") ||
           getenv("OMPI_MCA_mca_base_param_files") ||
           file_lists_variables(getenv("HOME"), ".openmpi/mca-params.conf") ||
           file_lists_variables("/etc/openmpi", "openmpi-mca-params.conf") ||
           (slash && file_lists_variables(program, "../etc/openmpi-mca-params.conf"));
}

/* Open MPI 4 refuses -x beside mca_base_env_list, but not beside the list that it fills from files
 * of parameters. So the user's own list is extended if there is one, and else that one is set. */
static void carry_with_open_mpi_4(char **words)
{
    const char *delimiter = getenv("OMPI_MCA_" USER_LIST "_delimiter");
    char separator = delimiter && *delimiter ? *delimiter : ';', **own_list = NULL;
    for (char **word = words; word[0] && word[1]; word++) {
        if (!strcmp(*word, USER_LIST))
            own_list = word + 1;
        else if (!strcmp(*word, USER_LIST "_delimiter"))
            separator = *word[1];
    }
    if (own_list) {
        char *list = with_our_names(*own_list, separator);
        *own_list = list ? list : *own_list;
    } else if (getenv("OMPI_MCA_" USER_LIST)) {
        extend("OMPI_MCA_" USER_LIST, NULL, separator);
    } else if (!files_may_list_variables(words)) {
        extend("OMPI_MCA_" USER_LIST "_internal", NULL, ';');
    }
}

/* `sbatch --export=NONE` leaves that in a variable. A list of names exports what NONE does, and
 * those. The launch may not have its name yet. */
static void carry_with_srun(const char *variable)
{
    const char *old = getenv(variable);
    if (!old || strcasecmp(old, "ALL") == 0 || strncasecmp(old, "ALL,", strlen("ALL,")) == 0)
        return;
    if (strcasecmp(old, "NONE") == 0 || strcasecmp(old, "NIL") == 0)
        setenv(variable, HD_VARIABLE_LAUNCH, 1);
    extend(variable, NULL, ',');
}

/* glibc gives constructors the arguments of main. */
__attribute__((constructor)) static void carry_to_other_hosts(int count, char **words)
{
    if (count < 1 || !getenv(HD_VARIABLE_RUN_ID) || !hd_program_is_launcher(hd_file_name(*words)))
        return;
    int saved_errno = errno;
    if (hd_definition_in("orte_submit_init", RTLD_DEFAULT))
        carry_with_open_mpi_4(words);
    else if (hd_definition_in("prte_init", RTLD_DEFAULT))
        extend("PMIX_MCA_pmdl_ompi_include_envars", "OMPI_*,OPAL_*", ',');
    else if (strcmp(hd_file_name(*words), "srun") == 0)
        carry_with_srun(getenv("SRUN_EXPORT_ENV") ? "SRUN_EXPORT_ENV" : "SLURM_EXPORT_ENV");
    errno = saved_errno;
}
