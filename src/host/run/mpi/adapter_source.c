#include "host/run/mpi/adapter_source.h"

#include "core/format/mpi_site.h"

#include <glib.h>

static const char *const constants[] = {
#define HD_MPI_CONSTANT(type, field, name, ...) name,
#include "mpi/constants.inc"
};

/* What the entry points and the tools take for granted of any MPI. */
static const char *const conditions[] = {
    "MPI_VERSION >= 3",
    "MPI_SUCCESS == 0",
    "sizeof(MPI_Comm) == 4 || sizeof(MPI_Comm) == sizeof(void *)",
    "sizeof(MPI_Datatype) == sizeof(MPI_Comm) && sizeof(MPI_Group) == sizeof(MPI_Comm)",
    "sizeof(MPI_Request) == sizeof(MPI_Comm) && sizeof(MPI_Op) == sizeof(MPI_Comm)",
    "sizeof(MPI_Info) == sizeof(MPI_Comm) && sizeof(MPI_Win) == sizeof(MPI_Comm)",
    "sizeof(MPI_Message) == sizeof(MPI_Comm) && sizeof(MPI_Errhandler) == sizeof(MPI_Comm)",
    "sizeof(MPI_Aint) == 8 && sizeof(MPI_Count) == 8 && sizeof(MPI_Offset) == 8",
    "offsetof(MPI_Status, MPI_TAG) == offsetof(MPI_Status, MPI_SOURCE) + sizeof(int)",
    "offsetof(MPI_Status, MPI_ERROR) == offsetof(MPI_Status, MPI_TAG) + sizeof(int)",
};

static bool has_word(const char *text, const char *word)
{
    g_autofree char *pattern = g_strdup_printf("\\b%s\\b", word);
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static void add_condition(GString *source, const char *condition)
{
    g_string_append_printf(source, "_Static_assert(%s, \"heddle needs %s\");\n", condition,
                           condition);
}

static void add_answer(GString *source, const char *name, const char *expression)
{
    g_string_append_printf(
        source, "    if (strcmp(name, \"%s\") == 0)\n        return *value = (intptr_t)%s, 1;\n",
        name, expression);
}

char *hd_adapter_source(const char *header)
{
    GString *source = g_string_new(
        "#include <mpi.h>\n#include <stddef.h>\n#include <stdint.h>\n#include <string.h>\n"
        /* So that the linker keeps the MPI's libraries. */
        "int (*heddle_site_init)(int *, char ***) = PMPI_Init;\n"
        "int (*heddle_site_version)(char *, int *) = PMPI_Get_library_version;\n");
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++)
        add_condition(source, conditions[i]);
    g_autofree char *fits = g_strdup_printf("sizeof(MPI_Status) <= %zu", sizeof(heddle_mpi_status));
    add_condition(source, fits);
    if (has_word(header, "MPI_File"))
        add_condition(source, "sizeof(MPI_File) == sizeof(void *)");

    g_string_append(source, "int " HD_SITE_QUERY "(const char *name, intptr_t *value)\n{\n");
    add_answer(source, HD_SITE_HANDLE_SIZE, "sizeof(MPI_Comm)");
    add_answer(source, HD_SITE_STATUS_SIZE, "sizeof(MPI_Status)");
    add_answer(source, HD_SITE_SOURCE_AT, "offsetof(MPI_Status, MPI_SOURCE)");
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++) {
        if (has_word(header, constants[i]))
            add_answer(source, constants[i], constants[i]);
    }
    g_string_append(source, "    return 0;\n}\n");
    return g_string_free(source, FALSE);
}
