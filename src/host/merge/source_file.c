#include "host/merge/source_file.h"

#include "host/util/reading.h"

#include <string.h>

#define FILE_BYTES_MAX (64 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* gcc, clang and the preprocessor end a line at a lone CR. gfortran's own reader skips it. */
static bool skips_carriage_returns(const char *path)
{
    return g_regex_match_simple("\\.(f|for|ftn|f77|f90|f95|f03|f08)$", path, 0, 0);
}

static size_t unify_line_ends(char *text, size_t size, bool skips_returns)
{
    size_t kept = 0;
    for (size_t i = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0; i < size;
         i++) {
        if (text[i] != '\r')
            text[kept++] = text[i];
        else if (!skips_returns && text[i + 1] != '\n')
            text[kept++] = '\n';
    }
    text[kept] = '\0';
    return kept;
}

char *hd_source_file_read(const char *path, size_t *size, struct stat *status, GError **error)
{
    bool is_source =
        stat(path, status) == 0 && S_ISREG(status->st_mode) && status->st_size <= FILE_BYTES_MAX;
    char *text = is_source ? hd_read_file(path, size, error) : NULL;
    if (text)
        *size = unify_line_ends(text, *size, skips_carriage_returns(path));
    return text;
}
