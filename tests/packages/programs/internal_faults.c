/* Commits the fault that its argument names, for heddle's internal checks to catch. */
#include "core/memory/arena.h"
#include "core/os/file.h"
#include "core/os/memory.h"
#include "inject/runtime/thread.h"

#include <string.h>

static void break_memory(const char *how)
{
    volatile char *block = hd_arena_allocate(128);
    block[strcmp(how, "overrun") == 0 ? 128 : 127] = 1;
    void *pages = hd_os_map(8192);
    hd_os_unmap(pages, strcmp(how, "size") == 0 ? 4096 : 8192);
    if (strcmp(how, "free") == 0)
        hd_os_unmap(pages, 8192);
}

static void break_handles(const char *how)
{
    int file = 0;
    for (int i = 0; i < 100; i++) {
        file = hd_file_open("/dev/null", HD_FILE_READ);
        if (strcmp(how, "leak") != 0)
            hd_file_close(file);
    }
    if (strcmp(how, "close") == 0)
        hd_file_close(file);
}

static void break_locks(const char *how)
{
    static hd_thread thread;
    if (hd_thread_lock(&thread))
        hd_thread_unlock(&thread);
    if (strcmp(how, "unlock") == 0)
        hd_thread_unlock(&thread);
}

int main(__attribute__((unused)) int argc, char **argv)
{
    break_memory(argv[1]);
    break_handles(argv[1]);
    break_locks(argv[1]);
    return 0;
}
