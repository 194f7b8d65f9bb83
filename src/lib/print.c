#include "lib/print.h"

#include <errno.h>
#include <unistd.h>

/* Leaves room for the rest of the line after a long C++ name. */
#define NAME_MAX_BYTES 600

void hd_append_harmless(hd_string_builder *line, const char *text)
{
    for (size_t i = 0; text[i] && i < NAME_MAX_BYTES; i++) {
        unsigned char byte = (unsigned char)text[i];
        /* In UTF-8 the second set of control characters is C2 80 to C2 9F. */
        bool is_control = byte < ' ' || byte == 0x7f ||
                          (byte == 0xc2 && ((unsigned char)text[i + 1] & 0xe0) == 0x80);
        i += is_control && byte == 0xc2;
        hd_append(line, byte == '\n' ? " " : is_control ? "?" : (char[]){text[i], '\0'});
    }
}

void hd_print_line(int descriptor, hd_string_builder *line)
{
    int saved_errno = errno;
    line->text[line->length] = '\n';
    for (size_t done = 0; done <= line->length;) {
        ssize_t written = write(descriptor, line->text + done, line->length + 1 - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            break;
    }
    errno = saved_errno;
}

void hd_print_frame(int descriptor, size_t number, const heddle_location *location)
{
    char text[HD_LINE_MAX];
    hd_string_builder line = hd_string_builder_start(text, sizeof text);
    hd_append_format(&line, "  #%zu %s", number, number < 10 ? " " : "");
    if (location->function)
        hd_append_harmless(&line, location->function);
    if (location->function && location->file) {
        hd_append(&line, " at ");
        hd_append_harmless(&line, hd_file_name(location->file));
        hd_append_format(&line, ":%u", location->line);
    }
    hd_append(&line, location->function ? "  (" : "");
    if (location->inlined) {
        hd_append(&line, "inlined");
    } else {
        hd_append_harmless(&line, location->module ? hd_file_name(location->module) : "");
        hd_append_format(&line, "%s0x%" PRIxPTR, location->module ? "+" : "", location->offset);
    }
    hd_append(&line, location->function ? ")" : "");
    hd_print_line(descriptor, &line);
}

void hd_print_notice(int descriptor, const char *notice)
{
    char text[HD_LINE_MAX];
    hd_string_builder line = hd_string_builder_start(text, sizeof text);
    hd_append(&line, "heddle: ");
    hd_append_harmless(&line, notice);
    hd_print_line(descriptor, &line);
}
