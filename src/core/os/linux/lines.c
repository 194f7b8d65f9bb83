#include "core/os/linux/lines.h"

#include "core/base/string_builder.h"
#include "core/os/file.h"
#include "core/os/linux/syscall.h"

#include <string.h>

#define PATH_BYTES 1024

static bool visit_lines(int file, hd_line_visitor *visit, void *context)
{
    char text[HD_LINE_BYTES + 1] = {0};
    size_t held = 0;
    bool is_rest = false; /* the text starts inside a line that was cut */
    for (;;) {
        long got = HD_SYSCALL(read, file, text + held, HD_LINE_BYTES - held);
        if (got < 0)
            return false;
        held += (size_t)got;
        text[held] = '\0';
        char *line = text;
        for (char *end; (end = strchr(line, '\n')); line = end + 1, is_rest = false) {
            *end = '\0';
            if (!is_rest && !visit(line, context))
                return true;
        }
        held -= (size_t)(line - text);
        if (got == 0 || held == HD_LINE_BYTES) {
            if ((held && !is_rest && !visit(line, context)) || got == 0)
                return true;
            is_rest = true;
            held = 0;
        }
        memmove(text, line, held);
    }
}

bool hd_each_line(const char *root, const char *path, hd_line_visitor *visit, void *context)
{
    char whole[PATH_BYTES];
    int file = hd_format_into(whole, sizeof whole, "%s%s", root, path)
                   ? hd_file_open(whole, HD_FILE_READ)
                   : -1;
    if (file < 0)
        return false;
    bool was_read = visit_lines(file, visit, context);
    hd_file_close(file);
    return was_read;
}
