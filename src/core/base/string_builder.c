#include "core/base/string_builder.h"

#include <string.h>

static const char digits[] = "0123456789abcdef";

hd_string_builder hd_string_builder_start(char *buffer, size_t capacity)
{
    buffer[0] = '\0';
    return (hd_string_builder){.text = buffer, .capacity = capacity};
}

void hd_append(hd_string_builder *builder, const char *text)
{
    while (*text && builder->length + 1 < builder->capacity)
        builder->text[builder->length++] = *text++;
    builder->text[builder->length] = '\0';
    builder->cut |= *text != '\0';
}

static void spell_number(hd_string_builder *builder, uint64_t number, unsigned base)
{
    char buffer[24] = {0}, *first = buffer + sizeof buffer - 1;
    do {
        *--first = digits[number % base];
        number /= base;
    } while (number);
    hd_append(builder, first);
}

void hd_append_decimal(hd_string_builder *builder, uint64_t number)
{
    spell_number(builder, number, 10);
}

void hd_append_format_list(hd_string_builder *builder, const char *format, va_list values)
{
    for (const char *at = format; *at; at++) {
        if (*at != '%' || *++at == '%') {
            hd_append(builder, (const char[]){*at, '\0'});
        } else if (*at == 's') {
            const char *text = va_arg(values, const char *);
            hd_append(builder, text ? text : "(null)");
        } else {
            bool is_wide = false;
            for (; *at == 'l' || *at == 'z'; at++)
                is_wide = true;
            int64_t number = is_wide ? va_arg(values, int64_t) : va_arg(values, int);
            uint64_t bits = is_wide ? (uint64_t)number : (uint32_t)number;
            bool is_negative = *at == 'd' && number < 0;
            hd_append(builder, is_negative ? "-" : "");
            spell_number(builder, is_negative ? -(uint64_t)number : bits, *at == 'x' ? 16 : 10);
        }
    }
}

void hd_append_format(hd_string_builder *builder, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    hd_append_format_list(builder, format, values);
    va_end(values);
}

bool hd_format_into(char *buffer, size_t capacity, const char *format, ...)
{
    hd_string_builder builder = hd_string_builder_start(buffer, capacity);
    va_list values;
    va_start(values, format);
    hd_append_format_list(&builder, format, values);
    va_end(values);
    return !builder.cut;
}

bool hd_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

uint64_t hd_read_number(const char **text, unsigned base)
{
    uint64_t number = 0;
    for (const char *digit; (digit = memchr(digits, **text, base)); ++*text)
        number = number * base + (uint64_t)(digit - digits);
    return number;
}

const char *hd_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
