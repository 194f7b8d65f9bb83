#include "core/format/mpi_identity.h"

#include "core/base/attributes.h"
#include "core/base/string_builder.h"

#include <string.h>

#define VERSION_DIGITS_MAX 6

/* MPICH's relatives keep its ABI, but have version numbers of their own. */
typedef struct {
    const char *mark; /* comes before the number in the version text */
    const char *name;
    const char *word; /* in a tool's `serves` */
} relative;

static const relative relatives[] = {
    {"Intel(R) MPI", "Intel MPI", "intel"},
    {"MVAPICH2", "MVAPICH2", "mvapich"},
    {"MVAPICH", "MVAPICH", "mvapich"},
    {"CRAY MPICH", "Cray MPICH", "cray"},
    {"ParaStation MPI", "ParaStation MPI", "parastation"},
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool skip_word(const char **text, const char *word)
{
    size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0)
        return false;
    *text += length;
    return true;
}

static void skip_spaces(const char **text)
{
    while (**text == ' ')
        ++*text;
}

/* Reads up to three numbers joined by dots, and returns how many. */
static int read_version(const char **text, int version[3])
{
    int parts = 0;
    while (parts < 3 && is_digit(**text)) {
        version[parts] = 0;
        for (int digits = 0; digits < VERSION_DIGITS_MAX && is_digit(**text); digits++)
            version[parts] = version[parts] * 10 + *(*text)++ - '0';
        if (++parts < 3 && **text == '.' && is_digit((*text)[1]))
            ++*text;
        else
            break;
    }
    return parts;
}

static void read_version_text(const char *text, heddle_mpi_identity *mpi)
{
    size_t length = 0;
    while (text[length] && text[length] != '\n' && !is_digit(text[length]))
        length++;
    const char *number = text + length, *rest = text;
    read_version(&number, mpi->version);
    if (skip_word(&rest, "MPICH"))
        mpi->implementation = HEDDLE_MPI_MPICH;
    else if (skip_word(&rest, "Open MPI"))
        mpi->implementation = HEDDLE_MPI_OPEN_MPI;
    if (rest != text)
        length = (size_t)(rest - text);
    while (length && strchr(" \t:", text[length - 1]))
        length--;
    memcpy(mpi->name, text, HD_MIN(length, sizeof mpi->name - 1));
}

/* False if the text is not that of a relative. */
static bool read_relatives_text(const char *text, heddle_mpi_identity *mpi)
{
    for (size_t i = 0; i < HD_COUNT(relatives); i++) {
        const char *number = strstr(text, relatives[i].mark);
        if (!number)
            continue;
        number += strlen(relatives[i].mark);
        while (*number && *number != '\n' && !is_digit(*number))
            number++;
        read_version(&number, mpi->version);
        hd_format_into(mpi->name, sizeof mpi->name, "%s", relatives[i].name);
        return true;
    }
    return false;
}

void hd_mpi_version_text(hd_mpi_symbol_lookup *lookup, void *context,
                         char text[HD_MPI_VERSION_TEXT_SIZE])
{
    typedef int text_query(char *, int *);
    text_query *get_text = (text_query *)(uintptr_t)lookup("PMPI_Get_library_version", context);
    int length;
    memset(text, 0, HD_MPI_VERSION_TEXT_SIZE);
    if (get_text)
        get_text(text, &length);
}

heddle_mpi_identity hd_mpi_identify(hd_mpi_symbol_lookup *lookup, void *context, const char *path)
{
    typedef int abi_query(int *, int *);
    abi_query *get_abi = (abi_query *)(uintptr_t)lookup("PMPI_Abi_get_version", context);

    char text[HD_MPI_VERSION_TEXT_SIZE];
    hd_mpi_version_text(lookup, context, text);
    int major = -1, minor;
    if (get_abi)
        get_abi(&major, &minor);

    heddle_mpi_identity mpi = {.abi = HEDDLE_MPI_ABI_UNKNOWN};
    bool is_relative = read_relatives_text(text, &mpi);
    if (!is_relative)
        read_version_text(text, &mpi);
    /* MPICH 4.2 and 4.3 have a draft of the standard ABI there, with MPICH's usual version text. */
    bool is_draft = hd_starts_with(hd_file_name(path), "libmpi_abi");
    if (lookup("ompi_mpi_comm_world", context) && major < 1)
        mpi.abi = HEDDLE_MPI_ABI_OPEN_MPI;
    else if (major == 1)
        mpi.abi = HEDDLE_MPI_ABI_STANDARD;
    else if (major < 1 && !is_draft && (is_relative || mpi.implementation == HEDDLE_MPI_MPICH))
        mpi.abi = HEDDLE_MPI_ABI_MPICH;
    return mpi;
}

const char *hd_mpi_abi_name(heddle_mpi_abi abi)
{
    static const char names[][9] = {"mpich", "standard", "openmpi", "unknown", "site"};
    return names[(size_t)abi < HD_COUNT(names) ? abi : HEDDLE_MPI_ABI_UNKNOWN];
}

/* Reads one bound such as ">=4.1", and clears `holds` if the version breaks it. */
static bool read_bound(const char **text, const int version[3], bool *holds)
{
    bool below = skip_word(text, "<"), above = !below && skip_word(text, ">");
    bool equal = skip_word(text, "=");
    if (equal && !below && !above)
        skip_word(text, "=");
    skip_spaces(text);
    int bound[3], parts = read_version(text, bound), order = 0;
    for (int part = 0; part < parts && !order; part++)
        order = version[part] - bound[part];
    *holds = *holds && (order < 0 ? below : order > 0 ? above : equal);
    return parts && (below || above || equal);
}

/* Reads the word that starts an alternative. False if it is none of those that `serves` may have.
 */
static bool read_family(const char **text, const heddle_mpi_identity *mpi, bool *holds)
{
    const relative *own = NULL;
    for (size_t i = 0; mpi->abi == HEDDLE_MPI_ABI_MPICH && i < HD_COUNT(relatives); i++)
        own = strcmp(mpi->name, relatives[i].name) == 0 ? &relatives[i] : own;
    for (size_t i = 0; i < HD_COUNT(relatives); i++) {
        if (skip_word(text, relatives[i].word)) {
            *holds = own && strcmp(own->word, relatives[i].word) == 0;
            return true;
        }
    }
    for (heddle_mpi_abi abi = 0; abi < HEDDLE_MPI_ABI_UNKNOWN; abi++) {
        if (skip_word(text, hd_mpi_abi_name(abi))) {
            skip_spaces(text);
            /* A bound on MPICH's version says nothing of a relative. */
            *holds = abi == mpi->abi && (!own || !**text || **text == ',');
            return true;
        }
    }
    return false;
}

hd_mpi_fit hd_mpi_serves(const char *serves, const heddle_mpi_identity *mpi)
{
    skip_spaces(&serves);
    if (!*serves)
        return HD_MPI_SERVES_ANY;
    hd_mpi_fit fit = HD_MPI_SERVES_NOT;
    do {
        skip_spaces(&serves);
        bool holds;
        if (!read_family(&serves, mpi, &holds))
            return HD_MPI_SERVES_MALFORMED;
        for (skip_spaces(&serves); *serves && *serves != ','; skip_spaces(&serves))
            if (!read_bound(&serves, mpi->version, &holds))
                return HD_MPI_SERVES_MALFORMED;
        if (holds)
            fit = HD_MPI_SERVES_NAMED;
    } while (skip_word(&serves, ","));
    return fit;
}
