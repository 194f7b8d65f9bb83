/* A file system over FUSE whose one file, "data", takes 0.1 ms for each write and keeps nothing. */
#define FUSE_USE_VERSION 31
#include <errno.h>
#include <fuse3/fuse.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#define UNUSED __attribute__((unused))

static int describe(const char *path, struct stat *status, UNUSED struct fuse_file_info *file)
{
    bool is_root = strcmp(path, "/") == 0;
    *status = (struct stat){.st_mode = is_root ? S_IFDIR | 0755 : S_IFREG | 0644, .st_nlink = 1};
    return is_root || strcmp(path, "/data") == 0 ? 0 : -ENOENT;
}

static int write_slowly(UNUSED const char *path, UNUSED const char *data, size_t size,
                        UNUSED off_t at, UNUSED struct fuse_file_info *file)
{
    usleep(100);
    return (int)size;
}

int main(int count, char **words)
{
    static const struct fuse_operations operations = {.getattr = describe, .write = write_slowly};
    return fuse_main(count, words, &operations, NULL);
}
