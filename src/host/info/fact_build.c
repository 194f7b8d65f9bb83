/* `heddle info`: what this build of heddle was configured to leave out. */
#include "built_with.h"
#include "host/info/fact.h"

#include <stdbool.h>

static const struct {
    const char *name;
    bool built;
} features[] = {
#define FEATURE(name)                   \
    {                                   \
        "HEDDLE_" #name, HD_WITH_##name \
    }
    FEATURE(MPI),       FEATURE(FORTRAN),    FEATURE(MPI_IO),         FEATURE(PMIX),
    FEATURE(HEAP),      FEATURE(MUTEX),      FEATURE(AGENT_GOMP),     FEATURE(AGENT_OMPT),
    FEATURE(AGENT_TBB), FEATURE(AGENT_CILK), FEATURE(AGENT_OPENBLAS), FEATURE(AGENT_PTHREAD),
    FEATURE(LOOPS),     FEATURE(PFM)};

static void add(hd_info *info)
{
    json_t *absent = json_array();
    json_object_set_new(info->json, "built_without", absent);
    g_autoptr(GString) names = g_string_new("without");
    for (size_t i = 0; i < G_N_ELEMENTS(features); i++) {
        if (features[i].built)
            continue;
        json_array_append_new(absent, json_string(features[i].name));
        g_string_append_printf(names, " %s", features[i].name);
    }
    if (json_array_size(absent) > 0)
        hd_info_line(info, "built", "%s", names->str);
}

const hd_fact hd_fact_build = {.add = add};
