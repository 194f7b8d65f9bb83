/* `heddle info`: the adapters, and for a program its MPI and the builds of tools that fit it. */
#include "host/info/fact.h"
#include "host/mpi/mpi_calls.h"
#include "host/report/json.h"
#include "host/run/mpi/mpi_probe.h"
#include "host/run/mpi/mpi_tools.h"

static void add_tool(hd_info *info, json_t *tools, char *name, const heddle_mpi_identity *mpi)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *plan = hd_mpi_tools_plan((char *[]){name, NULL}, &error);
    const char *cursor = plan;
    hd_mpi_build build;
    bool chosen = plan && mpi && hd_mpi_tools_choose(&cursor, name, mpi, &build, &error);
    if (error)
        hd_info_line(info, "MPI tool", "%s: %s", name, error->message);
    else if (chosen && *build.serves)
        hd_info_line(info, "MPI tool", "%s: %s, for %s", name, build.path, build.serves);
    else if (chosen)
        hd_info_line(info, "MPI tool", "%s: %s", name,
                     *build.path == '/' ? build.path : "built in");
    else
        hd_info_line(info, "MPI tool", "%s", name);
    json_array_append_new(tools, json_pack("{so so so so}", "name", hd_json_text(name), "build",
                                           hd_json_text(chosen ? build.path : NULL), "serves",
                                           hd_json_text(chosen ? build.serves : NULL), "error",
                                           hd_json_text(error ? error->message : NULL)));
}

/* Those named with --tool, or else all that can be named. */
static void add_tools(hd_info *info, const heddle_mpi_identity *mpi)
{
    json_t *tools = json_array();
    json_object_set_new(info->json, "mpi_tools", tools);
    const GPtrArray *named = info->tools;
    g_auto(GStrv) installed = hd_mpi_tools_installed();
    char **names = named ? (char **)named->pdata : installed;
    for (guint i = 0; i < (named ? named->len : g_strv_length(installed)); i++)
        add_tool(info, tools, names[i], mpi);
}

static void add_library(hd_info *info, const char *library, const heddle_mpi_identity *mpi)
{
    g_auto(hd_mpi_names) names = hd_mpi_names_of(mpi);
    bool known = mpi->abi != HEDDLE_MPI_ABI_UNKNOWN;
    hd_info_line(info, "MPI", "%s %s, in %s", names.implementation, names.version, library);
    hd_info_line(info, "MPI adapter", "%s",
                 known ? names.abi : "none, so calls will pass uncounted; see `heddle adapt`");
    json_object_set_new(info->json, "mpi",
                        json_pack("{so ss so so}", "implementation",
                                  hd_json_text(names.implementation), "version", names.version,
                                  "library", hd_json_text(library), "adapter",
                                  hd_json_text(known ? names.abi : NULL)));
}

static void add(hd_info *info)
{
    const char *first = hd_mpi_abi_name(HEDDLE_MPI_ABI_MPICH),
               *second = hd_mpi_abi_name(HEDDLE_MPI_ABI_OPEN_MPI),
               *third = hd_mpi_abi_name(HEDDLE_MPI_ABI_STANDARD);
    json_object_set_new(info->json, "mpi_adapters", json_pack("[sss]", first, second, third));
    json_object_set_new(info->json, "mpi", json_null());
    heddle_mpi_identity mpi;
    g_autofree char *library = info->program ? hd_mpi_probe(info->program, &mpi) : NULL;
    if (library)
        add_library(info, library, &mpi);
    else
        hd_info_line(info, "MPI", "%sadapters for the %s, %s and %s ABIs, picked at the first call",
                     info->program ? "the program links none, but may load one\n" : "", first,
                     second, third);
    add_tools(info, library && mpi.abi != HEDDLE_MPI_ABI_UNKNOWN ? &mpi : NULL);
}

const hd_fact hd_fact_mpi = {.add = add};
