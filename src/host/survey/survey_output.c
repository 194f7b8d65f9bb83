#include "host/survey/survey_output.h"

#include "host/report/text/text_table.h"

#define MOST_ROWS 10
#define MOST_SKIPS 3

typedef enum {
    BY_CAUSE,
    BY_PROGRAM,
    BY_RECORDING
} grouping;

static char *cause_words(const hd_survey_row *row)
{
    const char *kind = hd_finding_kind_name(row->kind), *cause = hd_cause_name(row->cause);
    return kind && cause ? g_strconcat(kind, ": ", cause, NULL) : g_strdup(kind ? kind : "");
}

static hd_figure hours_words(double hours)
{
    hd_figure words;
    g_snprintf(words.text, sizeof words.text, "%.3g", hours);
    return hours >= 100 && hours < 1e18 ? hd_count((uint64_t)(hours + 0.5)) : words;
}

static void print_rows(const hd_text *text, const GPtrArray *rows, grouping by)
{
    static const char *const titles[] = {"By cause", "By program",
                                         "The jobs that could save the most"};
    const hd_column columns[] = {
        {"could save", HD_COLUMN_NUMBER},
        {"of hours", HD_COLUMN_NUMBER},
        {"jobs", HD_COLUMN_NUMBER},
        {"program", HD_COLUMN_NAME},
        {by == BY_PROGRAM ? "cause in that job" : "cause", HD_COLUMN_TEXT},
        {by == BY_RECORDING ? "recording" : "for example", HD_COLUMN_PLACE}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    guint shown = 0;
    for (; shown < MIN(rows->len, MOST_ROWS); shown++) {
        const hd_survey_row *row = rows->pdata[shown];
        if (by == BY_RECORDING && row->saving_hours <= 0)
            break;
        hd_text_table_cell(table, "%s",
                           row->saving_hours > 0 ? hours_words(row->saving_hours).text
                           : row->kind           ? "unknown"
                                                 : "-");
        hd_text_table_figure(table, hours_words(row->hours));
        hd_text_table_cell(table, "%s", by == BY_RECORDING ? "" : hd_count(row->jobs).text);
        hd_text_table_cell(table, "%s", by == BY_PROGRAM ? row->name : "");
        hd_text_table_take(table, cause_words(row));
        hd_text_table_cell(table, "%s", by == BY_RECORDING ? row->name : row->example);
    }
    if (!shown)
        return;
    hd_text_newline(text);
    hd_text_line(text, HD_STYLE_ACCENT, "%s", titles[by]);
    hd_text_table_print(table, text);
    if (by != BY_RECORDING && rows->len > shown)
        hd_text_line(text, HD_STYLE_FAINT, "  and %u more, which --json lists", rows->len - shown);
}

void hd_print_survey(const hd_survey *survey, const hd_text *text)
{
    hd_text_line(text, HD_STYLE_STRONG, "%s used %s processor hours, and could save %s (%s).",
                 hd_count_of(survey->all.jobs, "job").text, hours_words(survey->all.hours).text,
                 hours_words(survey->all.saving_hours).text,
                 hd_percent(survey->all.saving_hours, survey->all.hours).text);
    print_rows(text, survey->causes, BY_CAUSE);
    print_rows(text, survey->programs, BY_PROGRAM);
    print_rows(text, survey->largest, BY_RECORDING);
    if (!survey->skipped)
        return;
    hd_text_newline(text);
    hd_text_line(text, HD_STYLE_PLAIN, "%s could not be read%s", hd_count(survey->skipped).text,
                 survey->skipped > MOST_SKIPS ? ", such as:" : ":");
    for (guint i = 0; i < MIN(survey->skips->len, MOST_SKIPS); i++)
        hd_text_line(text, HD_STYLE_FAINT, "  %s", (const char *)survey->skips->pdata[i]);
}

static json_t *list_of(const GPtrArray *rows, grouping by)
{
    json_t *list = json_array();
    for (guint i = 0; i < rows->len; i++) {
        const hd_survey_row *row = rows->pdata[i];
        json_t *entry =
            json_pack("{ss? ss? sI sf sf so}", "kind", hd_finding_kind_name(row->kind), "cause",
                      hd_cause_name(row->cause), "jobs", (json_int_t)row->jobs, "processor_hours",
                      row->hours, "saving_hours", row->saving_hours, "recording",
                      hd_json_text(by == BY_RECORDING ? row->name : row->example));
        if (by == BY_PROGRAM)
            json_object_set_new(entry, "program", hd_json_text(row->name));
        json_array_append_new(list, entry);
    }
    return list;
}

json_t *hd_json_survey(const hd_survey *survey)
{
    json_t *skips = json_array();
    for (guint i = 0; i < survey->skips->len; i++)
        json_array_append_new(skips, hd_json_text(survey->skips->pdata[i]));
    return json_pack(
        "{si sI sf sf so so so sI so}", "format", 1, "jobs", (json_int_t)survey->all.jobs,
        "processor_hours", survey->all.hours, "saving_hours", survey->all.saving_hours, "causes",
        list_of(survey->causes, BY_CAUSE), "programs", list_of(survey->programs, BY_PROGRAM),
        "recordings", list_of(survey->largest, BY_RECORDING), "skipped",
        (json_int_t)survey->skipped, "skips", skips);
}
