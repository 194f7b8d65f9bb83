#include "host/util/figures.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>

static hd_figure G_GNUC_PRINTF(1, 2) figure(const char *format, ...)
{
    hd_figure result;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

static hd_figure three_digits(double value, const char *unit)
{
    double size = fabs(value);
    if (size >= 999.5 && size < 1e18)
        return figure("%s%s %s", value < 0 ? "-" : "", hd_count((uint64_t)llround(size)).text,
                      unit);
    return figure("%.*f %s", size < 9.995 ? 2 : size < 99.95, value, unit);
}

hd_figure hd_seconds(double seconds)
{
    double size = fabs(seconds);
    if (size == 0)
        return figure("0 s");
    if (size < 999.5e-6)
        return three_digits(seconds * 1e6, "us");
    if (size < 999.5e-3)
        return three_digits(seconds * 1e3, "ms");
    return size < 10 * 3600 ? three_digits(seconds, "s") : three_digits(seconds / 3600, "h");
}

hd_figure hd_nanoseconds(uint64_t nanoseconds)
{
    return hd_seconds((double)nanoseconds / 1e9);
}

hd_figure hd_bytes(uint64_t bytes)
{
    static const char *const units[] = {"kB", "MB", "GB", "TB", "PB", "EB"};
    if (bytes < 1000)
        return figure("%" PRIu64 " B", bytes);
    double value = (double)bytes / 1000;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1000;
    return three_digits(value, units[unit]);
}

hd_figure hd_count(uint64_t count)
{
    if (count < 1000)
        return figure("%" PRIu64, count);
    return figure("%s,%03" PRIu64, hd_count(count / 1000).text, count % 1000);
}

hd_figure hd_figure_of(hd_unit unit, uint64_t amount)
{
    if (unit == HD_UNIT_NANOSECONDS)
        return hd_nanoseconds(amount);
    return unit == HD_UNIT_BYTES ? hd_bytes(amount) : hd_count(amount);
}

hd_figure hd_count_of(uint64_t count, const char *noun)
{
    return figure("%s %s%s", hd_count(count).text, noun, count == 1 ? "" : "s");
}

hd_figure hd_percent(double part, double whole)
{
    if (whole <= 0)
        return figure("-");
    if (part == whole)
        return figure("100%%");
    double percent = 100 * part / whole;
    return figure("%.1f%%", part < whole ? MIN(percent, 99.9) : percent);
}
