#include "host/util/access_list.h"

#include <errno.h>
#include <glib.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>

#define ATTRIBUTE "system.posix_acl_access"
#define ENTRIES_MAX 512

bool hd_access_list_exists(int file)
{
    return fgetxattr(file, ATTRIBUTE, NULL, 0) > 0;
}

bool hd_access_list_withholds(const char *path, mode_t right)
{
    struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[ENTRIES_MAX];
    } list;
    ssize_t size = getxattr(path, ATTRIBUTE, &list, sizeof list);
    if (size < (ssize_t)sizeof list.header)
        return size < 0 && errno == ERANGE;
    for (size_t i = 0; i < ((size_t)size - sizeof list.header) / sizeof *list.entries; i++) {
        if (GUINT16_FROM_LE(list.entries[i].e_tag) & (ACL_USER | ACL_GROUP_OBJ | ACL_GROUP) &&
            !(GUINT16_FROM_LE(list.entries[i].e_perm) & right))
            return true;
    }
    return false;
}
