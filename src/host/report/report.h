/* A recording seen through filters, and the three kinds of file that show it. Each is found by its
 * name: views/view_<name>.c defines `const hd_view hd_view_<name>`, and likewise
 * sections/section_<name>.c and, below export/, format_<name>.c. No other file here may have a name
 * that starts so. */
#pragma once

#include "host/query/call_tree.h"
#include "host/report/json.h"
#include "host/report/text/text.h"
#include "host/util/figures.h"

typedef struct {
    hd_recording *recording;
    const hd_job *job;
    hd_filter filter;
    const hd_metric *metric;     /* the filter's */
    hd_costs *costs;             /* those that pass the filter */
    hd_call_tree *tree;          /* of those costs, in the shape HD_TREE_READABLE */
    uint64_t total;              /* their sum, in the filter's metric */
    double least_share;          /* text leaves out rows below this part of the total */
    double waiting_weight;       /* see hd_waiting_weight */
    uint64_t one_thread_each_ns; /* the wall time of the chosen ranks and period, summed */
    const char *function;        /* --function, or NULL */
    int room; /* in the summary: the lines that are left for a section's turn, if positive */
} hd_report;

/* The recording must outlive the report. */
hd_report *hd_report_new(hd_recording *recording, const hd_filter *filter, GError **error);
void hd_report_free(hd_report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_report, hd_report_free)

/* The faults and the advice, the gravest first. The rules run at the first call, so what shows no
 * findings does not pay for them. NULL on failure. */
const GPtrArray *hd_report_findings(const hd_report *report, GError **error);

/* What else the rules concluded. They run for this too. */
bool hd_report_verdict(const hd_report *report, hd_verdict *verdict, GError **error);

/* The account of the chosen ranks and period, whatever the metric. */
bool hd_report_account(const hd_report *report, hd_time_account *account, GError **error);

/* A cost in the report's unit, and the title for a column of such. */
hd_figure hd_report_amount(const hd_report *report, uint64_t amount);
const char *hd_report_column(const hd_report *report);

/* An export holds this many metrics, from `*first` on: the three of thread time, or the chosen
 * other. */
#define HD_EXPORTED_METRICS_MAX (HD_METRIC_IDLE + 1)
guint hd_report_exported_metrics(const hd_report *report, hd_metric_id *first);

/* "10.2 s of thread time on ranks 0-1, from 1.00 s to 2.00 s", to be freed. */
char *hd_report_scope(const hd_report *report);

/* Prints "TITLE: " and the scope, and returns whether there is any cost to show below it. */
bool hd_report_heading(const hd_report *report, const hd_text *text, const char *title);

/* Whether a cost reaches the least share, by time or by weight. */
bool hd_report_shows(const hd_report *report, uint64_t total, uint64_t running);

/* Says how to see the rows that are below the least share. */
void hd_report_footing(const hd_report *report, const hd_text *text);

typedef bool hd_text_hook(const hd_report *report, const hd_text *text, GError **error);

/* Sets keys of its own in the top-level object. */
typedef bool hd_json_hook(const hd_report *report, json_t *root, GError **error);

/* `heddle report --view NAME`. */
typedef struct {
    const char *name;
    hd_text_hook *text;
    hd_json_hook *json; /* may be NULL */
    bool takes_function;
} hd_view;

/* The order in which sections take their lines of the screen. Those of the first turn print what
 * they must, and the others fit their tables to the report's `room`. */
typedef enum {
    HD_TURN_FIXED,
    HD_TURN_MPI,
    HD_TURN_LINES,
    HD_TURN_PATHS,
    HD_TURN_LAST,
    HD_TURNS,
} hd_turn;

/* A part of the summary, and of the JSON of every view. Either hook may be NULL. The summary must
 * stay quick and fit a screen, so a section loads no process's data and prints a few lines at most.
 */
typedef struct {
    hd_text_hook *text;
    hd_json_hook *json; /* may replace the null of "mpi" or "efficiency" */
    bool opens_group;   /* A blank line comes before the next text, be it its own or not. */
    hd_turn turn;
    int least_lines; /* what earlier turns must leave for it */
} hd_section;

/* `heddle export --format NAME`. */
typedef struct {
    const char *name;
    bool binary; /* not to be written to a terminal */
    bool holds_command, holds_source;
    bool holds_names; /* of hosts, and of the job's files */
    bool (*write)(const hd_report *report, FILE *stream, GError **error);
} hd_format;

/* In order, and ending with NULL. */
extern const hd_view *const hd_views[];
extern const hd_section *const hd_sections[];
extern const hd_format *const hd_formats[];

/* The top-level object: all sections, then the view's data unless `view` is NULL. */
json_t *hd_report_json(const hd_report *report, const hd_view *view, GError **error);
