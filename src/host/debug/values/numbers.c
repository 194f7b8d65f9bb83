#include "host/debug/values/numbers.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define EXTENDED_BYTES 10
#define LONG_DOUBLE_FORMAT (LDBL_MANT_DIG == 64 ? HD_NUMBER_EXTENDED : HD_NUMBER_QUAD)
#define LOAD(type, bytes) (*(type *)memcpy(&(type){0}, bytes, sizeof(type)))

static bool matches(const char *pattern, const char *name)
{
    return g_regex_match_simple(pattern, name, G_REGEX_CASELESS, 0);
}

static bool find_real_format(const char *name, size_t size, hd_number_format *format)
{
    bool is_long = matches("long double|_Float64x|__float80|kind=10|\\*10", name);
    *format = size == sizeof(float)    ? HD_NUMBER_FLOAT
              : size == sizeof(double) ? HD_NUMBER_DOUBLE
              : is_long                ? LONG_DOUBLE_FORMAT
                                       : HD_NUMBER_QUAD;
    return size == 4 || size == 8 || size == 16;
}

bool hd_number_type_find(const char *name, size_t size, hd_number_type *type)
{
    *type = (hd_number_type){.size = size};
    bool is_enum = matches("^((const|volatile) )*enum .*}$", name);
    if (!is_enum &&
        matches("[{]|\\*(?!\\d)|^PTR TO|^Type |^character|^(struct|union|class) ", name))
        return false;
    if (!is_enum && matches("float|double|^real|complex", name)) {
        type->is_complex = matches("complex", name);
        return find_real_format(name, type->is_complex ? size / 2 : size, &type->format);
    }
    /* gdb's plain char is that of the platform. */
    bool is_unsigned = matches("unsigned|bool|char(8|16|32)_t", name) ||
                       ((char)-1 > 0 && matches("(?<!signed )\\bchar$", name));
    type->format = is_unsigned ? HD_NUMBER_UNSIGNED : HD_NUMBER_SIGNED;
    return (is_enum || matches("int|long|short|char|bool|logical|unsigned", name)) &&
           (size == 1 || size == 2 || size == 4 || size == 8);
}

static size_t part_size(const hd_number_type *type)
{
    return type->is_complex ? type->size / 2 : type->size;
}

void hd_numbers_clear_padding(const hd_number_type *type, unsigned char *bytes, size_t count)
{
    size_t size = part_size(type);
    for (size_t at = 0; type->format == HD_NUMBER_EXTENDED && at < count * type->size; at += size)
        memset(bytes + at + EXTENDED_BYTES, 0, size - EXTENDED_BYTES);
}

/* Not every compiler has a type for these, and long double may lose their last digits. */
static long double load_quad(const unsigned char *bytes)
{
    bool is_little = G_BYTE_ORDER == G_LITTLE_ENDIAN;
    uint64_t low = LOAD(uint64_t, bytes + (is_little ? 0 : 8));
    uint64_t high = LOAD(uint64_t, bytes + (is_little ? 8 : 0));
    int exponent = (int)(high >> 48 & 0x7fff);
    long double fraction = ldexpl(high & ((UINT64_C(1) << 48) - 1), -48) + ldexpl(low, -112);
    long double size = exponent == 0x7fff
                           ? (fraction > 0 ? NAN : INFINITY)
                           : ldexpl(fraction + (exponent > 0), MAX(exponent, 1) - 16383);
    return high >> 63 ? -size : size;
}

static long double load_part(const hd_number_type *type, const unsigned char *bytes)
{
    size_t size = type->size;
    switch (type->format) {
    case HD_NUMBER_SIGNED:
        return size == 1   ? LOAD(int8_t, bytes)
               : size == 2 ? LOAD(int16_t, bytes)
               : size == 4 ? LOAD(int32_t, bytes)
                           : LOAD(int64_t, bytes);
    case HD_NUMBER_UNSIGNED:
        return size == 1   ? LOAD(uint8_t, bytes)
               : size == 2 ? LOAD(uint16_t, bytes)
               : size == 4 ? LOAD(uint32_t, bytes)
                           : LOAD(uint64_t, bytes);
    case HD_NUMBER_FLOAT:
        return LOAD(float, bytes);
    case HD_NUMBER_DOUBLE:
        return LOAD(double, bytes);
    case HD_NUMBER_EXTENDED:
        return LOAD(long double, bytes);
    default:
        return load_quad(bytes);
    }
}

long double hd_number_measure(const hd_number_type *type, const unsigned char *bytes)
{
    long double real = load_part(type, bytes);
    if (!type->is_complex)
        return real;
    long double imaginary = load_part(type, bytes + part_size(type));
    return isnan(real) || isnan(imaginary) ? NAN : hypotl(real, imaginary);
}

static bool reads_back(const hd_number_type *type, const char *text, long double value)
{
    if (type->format == HD_NUMBER_FLOAT)
        return strtof(text, NULL) == value;
    return (type->format == HD_NUMBER_DOUBLE ? strtod(text, NULL) : strtold(text, NULL)) == value;
}

static char *spell_part(const hd_number_type *type, const unsigned char *bytes)
{
    long double value = load_part(type, bytes);
    if (type->format <= HD_NUMBER_UNSIGNED)
        return g_strdup_printf("%.0Lf", value);
    for (int digits = FLT_DIG;; digits++) {
        g_autofree char *text = g_strdup_printf("%.*Lg", digits, value);
        if (digits >= DECIMAL_DIG || reads_back(type, text, value))
            return g_steal_pointer(&text);
    }
}

char *hd_number_spell(const hd_number_type *type, const unsigned char *bytes)
{
    g_autofree char *real = spell_part(type, bytes);
    if (!type->is_complex)
        return g_steal_pointer(&real);
    g_autofree char *imaginary = spell_part(type, bytes + part_size(type));
    return g_strdup_printf("(%s,%s)", real, imaginary);
}
