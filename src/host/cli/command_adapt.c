#include "host/cli/command.h"
#include "host/run/mpi/adapter_source.h"
#include "host/run/mpi/mpi_probe.h"
#include "host/util/installation.h"
#include "host/util/scratch.h"
#include "host/util/subprocess.h"
#include "host/util/word_lists.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    char **compiler;
    const char *source, *library; /* in a scratch folder */
    hd_probed_mpi mpi;
} workshop;

/* The user's own words come last, since they may name libraries. */
static bool compile(const workshop *shop, const char *text, const char **flags, char **output,
                    const char *cure, GError **error)
{
    if (!g_file_set_contents(shop->source, text, -1, error))
        return false;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    HD_ADD_WORDS(builder, shop->compiler[0], shop->source, NULL);
    hd_add_word_list(builder, flags);
    hd_add_word_list(builder, (const char **)shop->compiler + 1);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_autofree char *complaints = NULL;
    g_autoptr(GError) failure = NULL;
    int status;
    if (!hd_subprocess_run(command, output, &complaints, &status, &failure))
        return hd_fail(error, "%s.\nName the MPI's C compiler, such as mpicc.", failure->message);
    return status == 0 ||
           hd_fail(error, "%s failed:\n%.2000s\n%s", command[0], g_strchomp(complaints), cure);
}

static bool build_adapter(workshop *shop, GError **error)
{
    g_autofree char *header = NULL;
    if (!compile(shop, "#include <mpi.h>\n", (const char *[]){"-E", "-dD", NULL}, &header,
                 "Name the MPI's C compiler, or add the flags that find its mpi.h.", error))
        return false;
    g_autofree char *source = hd_adapter_source(header);
    if (!compile(shop, source, (const char *[]){"-shared", "-fPIC", "-o", shop->library, NULL},
                 NULL, "heddle can still sample this MPI's programs, but not count their calls.",
                 error))
        return false;
    if (!hd_mpi_probe_library(shop->library, &shop->mpi))
        return hd_fail(error,
                       "the MPI library that %s links cannot be loaded.\n"
                       "Run this where its programs run, with its module loaded.",
                       shop->compiler[0]);
    if (shop->mpi.is_itself)
        return hd_fail(error,
                       "%s links MPI statically, so its calls cannot be counted.\n"
                       "Use the MPI's shared library.",
                       shop->compiler[0]);
    return shop->mpi.has_version ||
           hd_fail(error, "this MPI gives no version text, by which heddle would know it.");
}

static bool install_adapter(const workshop *shop, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, shop->mpi.site_adapter, NULL), *bytes = NULL;
    gsize size;
    if (!g_file_get_contents(shop->library, &bytes, &size, error))
        return false;
    g_autoptr(GError) failure = NULL;
    if (g_mkdir_with_parents(folder, 0777) != 0 ||
        !g_file_set_contents(path, bytes, (gssize)size, &failure))
        return hd_fail(error,
                       "cannot write to %s: %s.\n"
                       "Choose another folder with -o, and name it in %s.",
                       folder, failure ? failure->message : g_strerror(errno),
                       HD_VARIABLE_ADAPTER_PATH);
    g_autofree char *title = hd_mpi_title(&shop->mpi.identity);
    hd_say("added an adapter for %s: %s", title, path);
    return true;
}

static int adapt(const hd_arguments *arguments)
{
    const char *chosen = hd_argument(arguments, "output");
    if (arguments->operand_count == 0 || (chosen && !*chosen))
        return hd_wrong_call(arguments, "name the MPI's C compiler, and with -o a folder.");
    g_autoptr(GError) error = NULL;
    g_autoptr(hd_scratch) scratch = hd_scratch_new(&error);
    if (!scratch)
        return hd_failed(error);
    g_autofree char *source = g_build_filename(scratch->path, "adapter.c", NULL);
    g_autofree char *library = g_build_filename(scratch->path, "adapter.so", NULL);
    workshop shop = {arguments->operands, source, .library = library};
    if (!build_adapter(&shop, &error))
        return hd_failed(error);

    if (shop.mpi.identity.abi != HEDDLE_MPI_ABI_UNKNOWN) {
        g_autofree char *title = hd_mpi_title(&shop.mpi.identity);
        hd_say("%s needs nothing added: the %s adapter serves it.", title,
               hd_mpi_abi_name(shop.mpi.identity.abi));
        return HD_STATUS_OK;
    }
    g_autofree char *own = hd_own_library(HD_SITE_FOLDER);
    return install_adapter(&shop, chosen ? chosen : own, &error) ? HD_STATUS_OK : hd_failed(error);
}

const hd_command hd_command_adapt = {
    .name = "adapt",
    .usage = "[options] MPICC [FLAG]...",
    .summary = "Add an adapter for an MPI that heddle does not know.",
    .example = "heddle adapt /opt/mpi/bin/mpicc",
    .options = (const hd_command_option[]){{"output", 'o', "FOLDER",
                                            "put it there, for " HD_VARIABLE_ADAPTER_PATH
                                            " to name, and not into this installation"},
                                           {0}},
    .wraps_command = true,
    .run = adapt,
};
