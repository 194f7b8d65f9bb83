/* Makes a launcher carry heddle to other hosts where it would not: Open MPI's, and a srun that is
 * told to export little. This runs in the launcher as it loads, so it also works where a script
 * starts the launcher. */
#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/format/launch_note.h"
#include "core/format/options.h"
#include "core/job/launcher.h"
#include "inject/interpose/linux/definitions.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define PREFIX "HEDDLE_"

static bool is_open_mpi_4; /* the launcher of version 3 or 4 */

/* Is this entry of the environment one that heddle sets? */
static bool is_ours(const char *entry)
{
    /* A library whose path has a space is preloaded by its name alone. */
    const char *preload = getenv("LD_PRELOAD");
    return hd_starts_with(entry, PREFIX) || hd_starts_with(entry, "LD_PRELOAD=") ||
           hd_starts_with(entry, "ASAN_OPTIONS=") ||
           hd_starts_with(entry, "CUDA_INJECTION64_PATH=") ||
           hd_starts_with(entry, "NVTX_INJECTION64_PATH=") ||
           (getenv(PREFIX "CUDA_SYNC") && hd_starts_with(entry, "CUDA_LAUNCH_BLOCKING=")) ||
           (preload && *preload != '/' && hd_starts_with(entry, "LD_LIBRARY_PATH="));
}

/* Adds the names to carry to a variable that lists names. */
static void extend(const char *variable, const char *otherwise)
{
    const char *old = getenv(variable);
    char *list = NULL;
    size_t size;
    FILE *stream = old && strstr(old, HD_VARIABLE_RUN_ID) ? NULL : open_memstream(&list, &size);
    if (!stream)
        return;
    fputs(old ? old : otherwise, stream);
    for (char **entry = environ; *entry; entry++) {
        if (is_ours(*entry))
            fprintf(stream, "%s%.*s", ftell(stream) ? "," : "", (int)strcspn(*entry, "="), *entry);
    }
    fclose(stream);
    setenv(variable, list, 1);
    free(list);
}

/* Open MPI frees the list and its entries. A variable that the user has listed keeps its value. */
static void add_entry(char ***list, const char *entry)
{
    size_t count = 0;
    for (; *list && (*list)[count]; count++) {
        if (strncmp((*list)[count], entry, strcspn(entry, "=") + 1) == 0)
            return;
    }
    char **longer = realloc(*list, (count + 2) * sizeof *longer);
    if (!longer)
        return;
    longer[count] = strdup(entry);
    longer[count + 1] = NULL;
    *list = longer;
}

static void add_entries(char ***list)
{
    for (char **entry = environ; *entry; entry++) {
        if (is_ours(*entry))
            add_entry(list, *entry);
    }
}

/* Open MPI 3 and 4 get the variables to export from these two functions, wherever the user has set
 * them: the first gives mca_base_env_list, and the second the -x lines of parameter files. A job
 * that has both is refused, so heddle's variables join the one that is in use. */
HD_EXPORT int mca_base_var_process_env_list(char *names, char ***list);
int mca_base_var_process_env_list(char *names, char ***list)
{
    void *real = hd_definition_for(__func__, (uintptr_t)__builtin_return_address(0), NULL);
    int result = ((int (*)(char *, char ***))(uintptr_t)real)(names, list);
    if (result == 0 && is_open_mpi_4)
        add_entries(list);
    return result;
}

HD_EXPORT int mca_base_var_process_env_list_from_file(char ***list);
int mca_base_var_process_env_list_from_file(char ***list)
{
    void *real = hd_definition_for(__func__, (uintptr_t)__builtin_return_address(0), NULL);
    int result = ((int (*)(char ***))(uintptr_t)real)(list);
    if (result == 0 && is_open_mpi_4 && !getenv("OMPI_MCA_mca_base_env_list"))
        add_entries(list);
    return result;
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
    extend(variable, "");
}

/* glibc gives constructors the arguments of main. */
__attribute__((constructor)) static void carry_to_other_hosts(int count, char **words)
{
    if (count < 1 || !getenv(HD_VARIABLE_RUN_ID) || !hd_program_is_launcher(hd_file_name(*words)))
        return;
    int saved_errno = errno;
    if (hd_definition_in("orte_submit_init", RTLD_DEFAULT))
        is_open_mpi_4 = true;
    else if (hd_definition_in("prte_init", RTLD_DEFAULT))
        extend("PMIX_MCA_pmdl_ompi_include_envars", "OMPI_*,OPAL_*");
    else if (strcmp(hd_file_name(*words), "srun") == 0)
        carry_with_srun(getenv("SRUN_EXPORT_ENV") ? "SRUN_EXPORT_ENV" : "SLURM_EXPORT_ENV");
    errno = saved_errno;
}
