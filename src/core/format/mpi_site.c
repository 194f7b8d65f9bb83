#include "core/format/mpi_site.h"

#include "core/base/hash.h"
#include "core/os/file.h"

#include <errno.h>
#include <string.h>

#define FIRST_WORD_MAX 32

bool hd_site_adapter_name(hd_mpi_symbol_lookup *lookup, void *context, char name[HD_SITE_NAME_SIZE])
{
    char text[HD_MPI_VERSION_TEXT_SIZE];
    hd_mpi_version_text(lookup, context, text);
    uint64_t hash = hd_hash_bytes(0, text, strlen(text));
    bool has_text = *text != '\0';

    size_t word = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
    text[word < FIRST_WORD_MAX ? word : FIRST_WORD_MAX] = '\0';
    hd_format_into(name, HD_SITE_NAME_SIZE, "%s-%" PRIx64 ".so", *text ? text : "mpi", hash);
    return has_text;
}

bool hd_site_adapter_in(const char *folders, const char *name, char *path, size_t capacity)
{
    for (size_t length; folders && *folders; folders += length + (folders[length] == ':')) {
        length = strcspn(folders, ":");
        if (length == 0 || length >= capacity)
            continue;
        memcpy(path, folders, length);
        bool fits = hd_format_into(path + length, capacity - length, "/%s", name);
        int file = fits ? hd_file_open(path, HD_FILE_READ) : -ENAMETOOLONG;
        if (file >= 0)
            hd_file_close(file);
        if (file >= 0 || file == -ELOOP) /* a link */
            return true;
    }
    return false;
}
