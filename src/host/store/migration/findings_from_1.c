#include "host/store/migration/findings_from_1.h"

#include "host/store/finding_codec.h"
#include "host/store/migration/frames_from_1.h"
#include "host/util/reading.h"

#include <jansson.h>
#include <string.h>

static hd_finding *entry_of(const char *kind, const char *ranks, const char *message)
{
    g_autoptr(hd_rank_set) set = ranks ? hd_rank_set_parse("ranks", ranks, NULL) : NULL;
    return hd_finding_new(hd_finding_kind_named(kind), set, message, NULL);
}

/* The whole match and then its groups, or NULL. */
static char **match(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    return g_regex_match(regex, text, 0, &found) ? g_match_info_fetch_all(found) : NULL;
}

static hd_cause cause_of(const hd_finding *finding)
{
    static const struct {
        const char *words;
        hd_finding_kind kind;
        hd_cause cause;
    } causes[] = {
        {": stack overflow (", HD_FINDING_CRASH, HD_CAUSE_STACK_OVERFLOW},
        {": uncaught exception of type std::bad_alloc (", HD_FINDING_CRASH, HD_CAUSE_OUT_OF_MEMORY},
        {": uncaught exception of type ", HD_FINDING_CRASH, HD_CAUSE_EXCEPTION},
        {": it exited without MPI_Finalize", HD_FINDING_CRASH, HD_CAUSE_EARLY_EXIT},
        {": it called MPI_Abort", HD_FINDING_CRASH, HD_CAUSE_MPI_ABORT},
        {": MPI ended it for an error", HD_FINDING_CRASH, HD_CAUSE_MPI_ERROR},
        {"had blocked or ignored that signal", HD_FINDING_CRASH, HD_CAUSE_SIGNAL},
        {": it was killed by ", HD_FINDING_CRASH, HD_CAUSE_KILLED},
        {" (SIG", HD_FINDING_CRASH, HD_CAUSE_SIGNAL},
        {"locks a mutex that it holds", HD_FINDING_DEADLOCK, HD_CAUSE_OWN_LOCK},
        {"wait for a lock", HD_FINDING_CONTENTION, HD_CAUSE_LOCK}};
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        if (causes[i].kind == finding->kind && strstr(finding->message, causes[i].words))
            return causes[i].cause;
    }
    return HD_CAUSE_NONE;
}

/* For a collective, format 1 did not record which ranks were missing. */
static void read_wait(hd_finding *entry, const char *words)
{
    g_auto(GStrv) peer = match("(?:MPI_\\w+ (?:from|to)|from rank) (\\d{1,9})", words);
    g_auto(GStrv) threads = match("thread (\\d+) (?:wants a mutex of|joins) thread (\\d+)", words);
    if (!peer && !threads && !g_regex_match_simple("^(polling )?MPI_", words, G_REGEX_RAW, 0))
        return;
    entry->waits_for = peer ? hd_rank_set_parse("rank", peer[1], NULL) : hd_rank_set_new();
    if (!threads)
        return;
    hd_rank_set_add_all(entry->waits_for, entry->ranks);
    entry->thread_wait = (hd_thread_wait){true, (uint32_t)g_ascii_strtoull(threads[1], NULL, 10),
                                          (uint32_t)g_ascii_strtoull(threads[2], NULL, 10)};
}

static void interpret(hd_finding *finding)
{
    finding->cause = cause_of(finding);
    if (finding->kind != HD_FINDING_DEADLOCK && finding->kind != HD_FINDING_HANG)
        return;
    for (guint i = 0; i < finding->related->len; i++) {
        hd_finding *related = finding->related->pdata[i];
        read_wait(related, related->message);
    }
    g_auto(GStrv) cycle = match("\n(?:Rank (\\d+) waits in|Here) (.*)\\.$", finding->message);
    if (!cycle) {
        read_wait(finding, finding->message);
        return;
    }
    finding->culprit = entry_of(NULL, cycle[1], cycle[2]);
    if (!finding->culprit->ranks->len)
        hd_rank_set_add_all(finding->culprit->ranks, finding->ranks);
    read_wait(finding->culprit, cycle[2]);
    finding->waits_for = hd_rank_set_new();
}

typedef struct {
    GPtrArray *findings;
    GPtrArray *by_id; /* less one, with the related entries */
} loader;

static hd_finding *finding_of(const loader *state, uint64_t id)
{
    return id >= 1 && id <= state->by_id->len ? state->by_id->pdata[id - 1] : NULL;
}

static bool load_finding(sqlite3_stmt *row, void *context)
{
    loader *state = context;
    hd_finding *explained = finding_of(state, hd_column_count(row, 0));
    hd_finding *finding = entry_of(explained ? NULL : hd_column_text(row, 1),
                                   hd_column_text(row, 2), hd_column_text(row, 3));
    finding->saving_seconds = sqlite3_column_double(row, 4);
    g_ptr_array_add(explained ? explained->related : state->findings, finding);
    g_ptr_array_add(state->by_id, finding);
    return (explained ? explained : finding)->kind != HD_FINDING_RELATED;
}

static bool load_frame(sqlite3_stmt *row, void *context)
{
    hd_finding *finding = finding_of(context, hd_column_count(row, 0));
    if (finding)
        hd_migrate_named_frame(finding->stack, hd_column_text(row, 1),
                               (const char *)sqlite3_column_text(row, 2),
                               (uint32_t)hd_column_count(row, 3));
    return finding != NULL;
}

static bool load_rule(sqlite3_stmt *row, void *context)
{
    hd_finding *finding = finding_of(context, hd_column_count(row, 0));
    if (!finding || finding->check_rule)
        return false;
    finding->check_rule = g_strdup(hd_column_text(row, 1));
    finding->count = hd_column_count(row, 2);
    finding->bytes = hd_column_count(row, 3);
    return true;
}

static bool load_rows(sqlite3 *database, GPtrArray *findings)
{
    g_autoptr(GPtrArray) by_id = g_ptr_array_new();
    loader state = {findings, by_id};
    return hd_each_row(database,
                       "SELECT explains, kind, ranks, message, saving_seconds FROM main.findings"
                       " ORDER BY id",
                       load_finding, &state) &&
           hd_each_row(database,
                       "SELECT finding, function, file, line FROM finding_frames ORDER BY rowid",
                       load_frame, &state) &&
           (!hd_database_has_table(database, "finding_rules") ||
            hd_each_row(database, "SELECT finding, rule, count, bytes FROM finding_rules",
                        load_rule, &state));
}

bool hd_migrate_findings_from_1(sqlite3 *database)
{
    g_autoptr(GPtrArray) findings = hd_findings_new();
    if (!load_rows(database, findings))
        return false;
    for (guint i = 0; i < findings->len; i++)
        interpret(findings->pdata[i]);
    g_autoptr(GByteArray) blob = hd_findings_pack(findings);
    g_autoptr(sqlite3_stmt) insert = NULL;
    return sqlite3_prepare_v2(database, "INSERT INTO temp.findings VALUES(?)", -1, &insert, NULL) ==
               SQLITE_OK &&
           sqlite3_bind_blob(insert, 1, blob->data, (int)blob->len, SQLITE_STATIC) == SQLITE_OK &&
           sqlite3_step(insert) == SQLITE_DONE;
}

static const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static hd_finding *entry_from(const json_t *object, const char *kind)
{
    hd_finding *entry = entry_of(kind, text_in(object, "ranks"), text_in(object, "message"));
    const json_t *frames = json_object_get(object, "stack");
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const json_t *frame = json_array_get(frames, i);
        const char *function = text_in(frame, "function");
        hd_migrate_named_frame(entry->stack, function ? function : "", text_in(frame, "file"),
                               (uint32_t)json_integer_value(json_object_get(frame, "line")));
    }
    return entry;
}

hd_finding *hd_migrate_verdict_from_1(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "verdict", NULL);
    g_autofree char *text = hd_read_file_if_any(path, NULL, error);
    json_t *object = text ? json_loads(text, 0, NULL) : NULL;
    const char *kind = text_in(object, "kind");
    hd_finding *finding = hd_finding_kind_named(kind) ? entry_from(object, kind) : NULL;
    const json_t *related = json_object_get(object, "related");
    for (size_t i = 0; finding && i < json_array_size(related); i++)
        g_ptr_array_add(finding->related, entry_from(json_array_get(related, i), NULL));
    json_decref(object);
    if (finding)
        interpret(finding);
    return finding;
}
