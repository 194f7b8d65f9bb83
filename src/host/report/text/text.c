#include "host/report/text/text.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#define USUAL_WIDTH 80
#define LEAST_WIDTH 20

static bool locale_is_utf8(void)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    if (!locale)
        return false;
    bool utf8 = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;
    freelocale(locale);
    return utf8;
}

hd_text hd_text_for(FILE *stream)
{
    if (!isatty(fileno(stream)))
        return (hd_text){.stream = stream};
    struct winsize size = {0};
    ioctl(fileno(stream), TIOCGWINSZ, &size);
    const char *no_colour = g_getenv("NO_COLOR");
    return (hd_text){.stream = stream,
                     .width = size.ws_col ? MAX(size.ws_col, LEAST_WIDTH) : USUAL_WIDTH,
                     .colour =
                         !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0,
                     .unicode = locale_is_utf8()};
}

const char *hd_style_key(hd_style style)
{
    return (const char *[]){NULL, "strong", "faint", "fault", "advice", "accent"}[style];
}

static void transcribe(const hd_text *text, hd_style style, const char *printable)
{
    json_array_append_new(text->transcript,
                          json_pack("{ss ss*}", "text", printable, "style", hd_style_key(style)));
}

static void put(const hd_text *text, hd_style style, const char *printable, size_t length)
{
    static const char *const codes[] = {
        [HD_STYLE_STRONG] = "1",    [HD_STYLE_FAINT] = "2",   [HD_STYLE_FAULT] = "1;31",
        [HD_STYLE_ADVICE] = "1;35", [HD_STYLE_ACCENT] = "36",
    };
    if (text->colour && style != HD_STYLE_PLAIN && length)
        fprintf(text->stream, "\033[%sm%.*s\033[0m", codes[style], (int)length, printable);
    else
        fwrite(printable, 1, length, text->stream);
}

static size_t length_to_break(const char *rest, int columns)
{
    size_t fitting = hd_text_fitting(rest, columns);
    if (!rest[fitting])
        return fitting;
    const char *space = g_strrstr_len(rest, (gssize)fitting + 1, " ");
    /* A command in backquotes stays on one line if it can, so that it can be pasted. */
    const char *opening = NULL;
    for (const char *at = rest + 1; space && at < space; at++) {
        if (*at == '`')
            opening = at[-1] == ' ' ? at : NULL;
    }
    if (opening)
        space = opening - 1;
    return space && space > rest ? (size_t)(space - rest) : fitting;
}

void hd_text_line(const hd_text *text, hd_style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = hd_printable(raw);
    if (text->transcript) {
        transcribe(text, style, line);
        return;
    }

    const char *rest = line + strspn(line, " ");
    int indent = (int)(rest - line);
    if (text->width)
        indent = MIN(indent, text->width / 2);
    int later_indent = indent + 2;
    do {
        size_t length = text->width ? length_to_break(rest, text->width - indent) : strlen(rest);
        fprintf(text->stream, "%*s", indent, "");
        put(text, style, rest, length);
        hd_text_newline(text);
        rest += length + strspn(rest + length, " ");
        indent = later_indent;
    } while (*rest);
}

void hd_text_span(const hd_text *text, hd_style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = hd_printable(raw);
    if (text->transcript)
        transcribe(text, style, printable);
    else
        put(text, style, printable, strlen(printable));
}

void hd_text_newline(const hd_text *text)
{
    if (!text->transcript)
        fputc('\n', text->stream);
}
