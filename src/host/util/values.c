#include "host/util/values.h"

#include "core/format/options.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *names;
    double scale;
} unit;

static char *normalised(const char *text)
{
    return g_strstrip(g_ascii_strdown(text, -1));
}

static int position_among(const char *word, const char *choices)
{
    g_auto(GStrv) words = g_strsplit(choices, "|", -1);
    for (int i = 0; words[i]; i++) {
        if (strcmp(words[i], word) == 0)
            return i;
    }
    return -1;
}

/* Reads a number and its unit, and moves past them. A number alone has the scale `bare`. */
static bool read_quantity(const char **text, const unit *units, double bare, double *value)
{
    g_autofree char *digits = g_strndup(*text, strspn(*text, "0123456789."));
    char *end;
    double number = g_ascii_strtod(digits, &end);
    if (end == digits || *end)
        return false;
    const char *next = *text + strlen(digits);
    next += strspn(next, " ");
    g_autofree char *name = g_strndup(next, strcspn(next, "0123456789. "));
    next += strlen(name);
    *text = next + strspn(next, " ");

    double scale = *name ? 0 : bare;
    for (; *name && units->names; units++) {
        if (position_among(name, units->names) >= 0)
            scale = units->scale;
    }
    *value = number * scale;
    return scale > 0;
}

bool hd_parse_duration(const char *what, const char *text, uint64_t *nanoseconds, GError **error)
{
    static const unit units[] = {{"ns", 1},
                                 {"us|µs", 1e3},
                                 {"ms|msec", 1e6},
                                 {"s|sec|secs|second|seconds", 1e9},
                                 {"m|min|mins|minute|minutes", 60e9},
                                 {"h|hr|hrs|hour|hours", 3600e9},
                                 {"d|day|days", 86400e9},
                                 {NULL, 0}};
    if (strchr(text, ':'))
        return hd_fail(error,
                       "%s '%s' is ambiguous: it could start with hours or minutes.\n"
                       "Write the units, as in 1h30m or 1m30s.",
                       what, text);
    g_autofree char *lower = normalised(text);
    const char *next = lower;
    double total = 0;
    do {
        double part;
        if (!read_quantity(&next, units, next == lower ? 1e9 : 0, &part))
            return hd_fail(error, "%s '%s' is not a time.\nWrite it like 250ms, 1.5s, 2m or 1h30m.",
                           what, text);
        total += part;
    } while (*next);
    if (total > 3650 * 86400e9)
        return hd_fail(error, "%s '%s' is over ten years.\nGive a shorter time.", what, text);
    *nanoseconds = (uint64_t)llround(total);
    return true;
}

bool hd_parse_rate(const char *what, const char *text, uint32_t *hertz, GError **error)
{
    static const unit units[] = {{"hz|/s", 1}, {"k|khz", 1e3}, {NULL, 0}};
    g_autofree char *lower = normalised(text);
    const char *next = lower;
    double rate;
    if (!read_quantity(&next, units, 1, &rate) || *next || rate > HD_RATE_MAX ||
        fabs(rate - round(rate)) > 1e-6)
        return hd_fail(error,
                       "%s '%s' is not a rate that heddle can sample at.\n"
                       "Give a whole number of samples per second from 0 to %d, like 500 or 2kHz.",
                       what, text, HD_RATE_MAX);
    *hertz = (uint32_t)lround(rate);
    return true;
}

bool hd_parse_percent(const char *what, const char *text, double *share, GError **error)
{
    static const unit units[] = {{"%", 1}, {NULL, 0}};
    g_autofree char *lower = normalised(text);
    const char *next = lower + strspn(lower, " +");
    double percent;
    if (!read_quantity(&next, units, 1, &percent) || *next)
        return hd_fail(error, "%s '%s' is not a percentage.\nWrite it like 5 or 2.5%%.", what,
                       text);
    *share = percent / 100;
    return true;
}

bool hd_parse_integer(const char *what, const char *text, int64_t minimum, int64_t maximum,
                      int64_t *value, GError **error)
{
    g_autofree char *lower = normalised(text);
    gint64 number;
    if (!g_ascii_string_to_signed(lower, 10, minimum, maximum, &number, NULL))
        return hd_fail(error, "%s '%s' is not valid.\nGive a whole number from %lld to %lld.", what,
                       text, (long long)minimum, (long long)maximum);
    *value = number;
    return true;
}

bool hd_parse_choice(const char *what, const char *text, const char *choices, int *position,
                     GError **error)
{
    g_autofree char *lower = normalised(text);
    int found = position_among(lower, choices);
    if (found < 0)
        return hd_fail(error, "%s '%s' is not known.\nChoose one of %s.", what, text, choices);
    *position = found;
    return true;
}

bool hd_parse_flag(const char *what, const char *text, bool *value, GError **error)
{
    int position = 0;
    if (*text && !hd_parse_choice(what, text, "0|1|no|yes|false|true|off|on", &position, error))
        return false;
    *value = position % 2 == 1;
    return true;
}

static bool needs_quotes(const char *word)
{
    for (const char *at = word; *at; at++) {
        if (!g_ascii_isalnum(*at) && !strchr("%+,-./:=@_", *at) && !(*at & 0x80))
            return true;
    }
    return !*word;
}

char *hd_shell_words(char *const *words)
{
    GString *line = g_string_new(NULL);
    for (char *const *word = words; *word; word++) {
        g_autofree char *quoted = needs_quotes(*word) ? g_shell_quote(*word) : g_strdup(*word);
        g_string_append_printf(line, "%s%s", word == words ? "" : " ", quoted);
    }
    return g_string_free(line, FALSE);
}
