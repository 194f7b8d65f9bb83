#include "core/format/checks.h"

#include <stdbool.h>
#include <string.h>

static bool lists(const char *option, const char *word, size_t length)
{
    for (const char *item = option; item; item = strchr(item, ',')) {
        item += *item == ',';
        if (strncmp(item, word, length) == 0 && (item[length] == ',' || !item[length]))
            return true;
    }
    return false;
}

unsigned hd_checks_named_in(const char *option)
{
    unsigned checks = 0;
    const char *name = HD_CHECK_NAMES "|";
    for (unsigned check = 1; *name; check <<= 1) {
        const char *end = strchr(name, '|');
        checks |= lists(option, name, (size_t)(end - name)) ? check : 0;
        name = end + 1;
    }
    return checks;
}

unsigned hd_checks_in(const char *option)
{
    return lists(option, "all", strlen("all")) ? HD_CHECK_ALL : hd_checks_named_in(option);
}
