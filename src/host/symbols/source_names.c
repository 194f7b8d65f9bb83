#include "host/symbols/source_names.h"

#include "core/base/hash.h"
#include "host/symbols/demangle.h"

#include <glib.h>
#include <string.h>

#define GCC_OUTLINED "._omp_fn."
#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"

const char *hd_outlined_mark(const char *name)
{
    static const char *const marks[] = {GCC_OUTLINED, ".omp_outlined", ".omp_task_entry"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        const char *mark = strstr(name, marks[i]);
        if (mark)
            return mark;
    }
    return NULL;
}

/* Other dots stay: they are part of the name in Go and in assembly. */
static void drop_clone_marks(char *symbol)
{
    static const char *const marks[] = {"isra",     "constprop",  "part",   "cold",       "llvm",
                                        "lto_priv", "localalias", "__uniq", "specialized"};
    for (char *dot = symbol; *dot && (dot = strchr(dot + 1, '.'));) {
        size_t length = strcspn(dot + 1, ".");
        bool is_mark = length > 0 && strspn(dot + 1, DIGITS) == length;
        for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
            is_mark |= strlen(marks[i]) == length && strncmp(dot + 1, marks[i], length) == 0;
        if (is_mark)
            *dot = '\0';
    }
}

static char *spell_plain(char *symbol, bool fortran)
{
    drop_clone_marks(symbol);
    char *demangled = hd_demangle(symbol);
    if (demangled)
        return demangled;

    const char *module_end = g_str_has_prefix(symbol, "__") ? strstr(symbol + 2, "_MOD_") : NULL;
    if (module_end && g_ascii_islower(symbol[2]))
        return g_strdup_printf("%.*s::%s", (int)(module_end - symbol - 2), symbol + 2,
                               module_end + strlen("_MOD_"));

    size_t length = strlen(symbol);
    bool external = fortran && g_ascii_islower(symbol[0]) && symbol[length - 1] == '_' &&
                    strspn(symbol, LOWER_CASE DIGITS "_") == length;
    return g_strndup(symbol, length - external);
}

uint64_t hd_symbol_identity(const char *symbol)
{
    return g_str_has_prefix(symbol, "_Z") ? hd_hash_bytes(0, symbol, strcspn(symbol, ".@")) : 0;
}

bool hd_symbol_is_split_part(const char *symbol)
{
    return strstr(symbol, ".part.") != NULL;
}

char *hd_source_name(const char *symbol, bool fortran)
{
    g_autofree char *plain = g_strndup(symbol, strcspn(symbol, "@"));
    const char *mark = hd_outlined_mark(plain);
    if (!mark)
        return spell_plain(plain, fortran);

    g_autofree char *parent_symbol = g_strndup(plain, mark - plain);
    g_autofree char *parent = spell_plain(parent_symbol, fortran);
    size_t length = strlen(mark);
    if (g_str_has_prefix(mark, GCC_OUTLINED))
        length = strlen(GCC_OUTLINED) + strspn(mark + strlen(GCC_OUTLINED), DIGITS);
    return g_strdup_printf("%s%.*s", parent, (int)length, mark);
}
