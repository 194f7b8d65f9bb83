/* Much of the work is in the reference BLAS, whose routines are plain loops. In a tuned one they
 * only choose a kernel. Tuned libraries take most of LAPACK as it is, so its own time counts only
 * beside that of such a BLAS. */
#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "host/advice/loops/hot_work.h"
#include "host/query/call_tree.h"

#include <string.h>

#define LEAST_BLAS_SHARE 0.2
#define ROUTINES                                                                                \
    "^[sdcz](ge(mm|mv|r[uc]?)|(sy|he)(mm|mv|rk|r2k|r2?)|tr(mm|sm|mv|sv)|[gsht][bp](mv|sv|r2?)|" \
    "axpy|dot[uc]?|"                                                                            \
    "scal|rot|swap|copy)_?$"
#define MATRIX_ROUTINES "^[sdcz]..(mm|mv|sm|sv|rk|r2k)_?$"
#define TUNED "openblas|blis|mkl|atlas|armpl|flexiblas|libsci|essl|nvpl|aocl"

typedef enum {
    OTHER,
    BLAS,
    LAPACK
} origin;

typedef struct {
    GRegex *routines, *matrix_routines, *tuned;
} patterns;

/* A program may hold a copy. With lines, its source file tells that from a namesake of the user's.
 * Without, only the routines for matrices have names that hardly anything else would. */
static origin origin_of(const patterns *known, const hd_paths *paths, hd_id site)
{
    const hd_function *function = hd_site_function(paths, site);
    const char *file = hd_paths_file(paths, hd_paths_site(paths, site)->file);
    const char *library = hd_file_name(function->module);
    g_autofree char *own_file = g_strconcat(function->name, ".f", NULL);
    bool is_library = hd_library_is_blas(library) || hd_library_is(library, "librefblas") ||
                      hd_library_is(library, "libRblas");
    bool is_copy = file ? g_str_has_prefix(hd_file_name(file), own_file)
                        : g_regex_match(known->matrix_routines, function->name, 0, NULL);
    if (!(is_library || is_copy) || g_regex_match(known->tuned, function->module, 0, NULL))
        return OTHER;
    if (g_regex_match(known->routines, function->name, 0, NULL))
        return BLAS;
    return hd_library_is(library, "liblapack") ? LAPACK : OTHER;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    if (!facts->loops)
        return true;
    g_autoptr(GRegex) routines = g_regex_new(ROUTINES, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) matrix_routines = g_regex_new(MATRIX_ROUTINES, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) tuned = g_regex_new(TUNED, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    const patterns known = {routines, matrix_routines, tuned};
    hd_hot_work blas = {0}, all = {0};
    for (guint i = 0; i < facts->loops->functions->len; i++) {
        const hd_hot_function *function = hd_hot_function_at(facts->loops, i);
        origin kind = origin_of(&known, facts->paths, function->site);
        if (kind == BLAS)
            hd_hot_work_add(&blas, function, function->user_ns);
        if (kind != OTHER)
            hd_hot_work_add(&all, function, function->user_ns);
    }
    if (!hd_hot_work_matters(facts, &all, HD_HOT_SHARE) ||
        blas.ns < LEAST_BLAS_SHARE * (double)facts->account.ns[HD_TIME_COMPUTING] ||
        !blas.costliest)
        return true;
    const hd_hot_function *costliest = blas.costliest;
    g_autofree char *function = NULL;
    hd_finding *finding =
        hd_advise_at_site(facts, advice, HD_FINDING_BUILD, HD_CAUSE_REFERENCE_BLAS,
                          costliest->hot_site, costliest->hot_site, &function, error);
    if (!finding)
        return false;
    const hd_function *routine = hd_site_function(facts->paths, costliest->site);
    hd_finding_say(
        finding, "Reference BLAS: %s is the untuned one, from %s.\nThe reference BLAS%s %s.",
        routine->name, routine->module, all.count > blas.count ? " and LAPACK take" : " takes",
        hd_hot_work_words(facts, &all).text);
    finding->cure = g_strdup("Link a tuned library, such as OpenBLAS with `-lopenblas`. On Debian "
                             "and Ubuntu, installing "
                             "libopenblas0 switches to it; on a cluster, look in `module avail`.");
    return true;
}

const hd_rule hd_rule_reference_blas = {judge};
