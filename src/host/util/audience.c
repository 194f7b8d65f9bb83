#include "host/util/audience.h"

#include "host/util/access_list.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const hd_audience owner_alone = {.reach = HD_AUDIENCE_OWNER};

/* `right` is S_IROTH or S_IXOTH. */
static hd_audience allowed_to(const char *path, mode_t right)
{
    struct stat status;
    if (stat(path, &status) != 0 || !(status.st_mode & right << 3) ||
        hd_access_list_withholds(path, right))
        return owner_alone;
    return (hd_audience){status.st_mode & right ? HD_AUDIENCE_EVERYONE : HD_AUDIENCE_GROUP,
                         status.st_gid};
}

hd_audience hd_audience_of_file(const char *path)
{
    return allowed_to(path, S_IROTH);
}

hd_audience hd_audience_of_path(const char *path)
{
    char *real = realpath(path, NULL);
    if (!real)
        return owner_alone;
    hd_audience audience = hd_audience_of_file(real);
    for (char *slash; (slash = strrchr(real, '/'));) {
        *slash = '\0';
        audience = hd_audience_shared(audience, allowed_to(*real ? real : "/", S_IXOTH));
    }
    free(real);
    return audience;
}

hd_audience hd_audience_shared(hd_audience first, hd_audience second)
{
    if (first.reach == HD_AUDIENCE_GROUP && second.reach == HD_AUDIENCE_GROUP &&
        first.group != second.group)
        return owner_alone;
    return first.reach < second.reach ? first : second;
}

bool hd_audience_impose(hd_audience audience, int file)
{
    struct stat status;
    if (audience.reach == HD_AUDIENCE_EVERYONE)
        return true;
    if (fstat(file, &status) != 0)
        return false;
    /* With an access list, the group's bits also let in whomever the list names. */
    bool keeps_group = audience.reach == HD_AUDIENCE_GROUP && audience.group == status.st_gid &&
                       !hd_access_list_exists(file);
    mode_t withdrawn = S_IRWXO | (keeps_group ? 0 : S_IRWXG);
    return !S_ISREG(status.st_mode) || !(status.st_mode & withdrawn) ||
           fchmod(file, status.st_mode & ALLPERMS & ~withdrawn) == 0;
}
