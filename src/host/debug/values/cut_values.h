/* Finds the values in an answer that gdb has cut short with "...", and the harmless way, if there
 * is one, to have each printed again. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *name;        /* the same in each rank's answer, and unique within one */
    char *shown;       /* the value's text */
    char *command;     /* prints the value again; NULL if nothing can */
    bool among_others; /* `command` prints variables, of which the value is one */
    guint history;     /* its number in gdb's value history, or 0 */
    GArray *lines;     /* guint: those of the answer that have a cut, and the value's last */
} hd_cut_value;

#define HD_CUT_VALUE_AT(values, i) (&g_array_index(values, hd_cut_value, i))

/* `command` gave the answer, and may be NULL. The first `settled` bytes describe an earlier state
 * of the rank. Returns an array of hd_cut_value. */
GArray *hd_cut_values_find(const char *answer, gsize settled, const char *command);

/* The text of `value` in what its command has printed, or NULL. */
char *hd_cut_value_in(const hd_cut_value *value, const char *reply);
