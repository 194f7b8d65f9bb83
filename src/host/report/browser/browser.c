#include "host/report/browser/browser.h"

#include "host/query/callers.h"
#include "host/report/browser/folds.h"
#include "host/report/text/names.h"
#include "host/report/text/source.h"

#include <curses.h>
#include <locale.h>

#define ROWS_ABOVE 2
#define ROWS_BELOW 3
#define FIGURES_WIDTH 26
#define LONGEST_SEARCH 200
#define KEYS "arrows move, fold  h hot path  / search  n next  tab callers/tree  q quit"

typedef struct {
    const hd_report *report;
    hd_folds *folds[2]; /* the tree, and the callers */
    bool callers;
    guint top_row;
    char search[LONGEST_SEARCH + 1];
    const char *status;
} browser;

static int page_rows(void)
{
    return MAX(LINES - ROWS_ABOVE - ROWS_BELOW, 1);
}

static void put(int line, int column, int width, char *(*shorten)(const char *, int),
                const char *text)
{
    g_autofree char *printable = hd_printable(text);
    g_autofree char *shown = shorten(printable, MAX(MIN(width, COLS - column), 0));
    mvaddstr(line, column, shown);
}

static void put_line(int line, attr_t attributes, const char *text)
{
    attrset(attributes);
    put(line, 0, COLS, hd_shorten_text, text);
    attrset(A_NORMAL);
}

static void draw_row(const browser *view, int line, hd_fold_row row, int indent)
{
    const hd_folds *folds = view->folds[view->callers];
    const hd_call_node *node = hd_call_tree_node(folds->tree, row.node);
    double whole = (double)view->report->total;
    g_autofree char *start = g_strdup_printf(
        "%9s %7s %7s %*s%s", hd_report_amount(view->report, node->total).text,
        hd_percent((double)node->total, whole).text,
        node->self ? hd_percent((double)node->self, whole).text : "", MAX(indent, 0), "",
        indent < 0              ? "<"
        : !node->first_child    ? " "
        : folds->open[row.node] ? "-"
                                : "+");
    put_line(line, A_NORMAL, start);
    int column = hd_text_columns(start) + 1, place_width = COLS < 100 ? 0 : COLS / 5;
    put(line, column, COLS - column - place_width - 1, hd_shorten_name,
        hd_site_name(folds->tree->paths, node->site));
    g_autofree char *place = hd_site_place(folds->tree->paths, node->site);
    put(line, COLS - place_width, place_width, hd_shorten_text, place);
    if (row.node == hd_folds_node(folds))
        mvchgat(line, 0, -1, A_REVERSE, 0, NULL);
}

static void draw_rows(browser *view)
{
    const hd_folds *folds = view->folds[view->callers];
    int64_t lowest_top = MAX((int64_t)folds->cursor - page_rows() + 1, 0);
    view->top_row = (guint)CLAMP(MIN(view->top_row, (int64_t)folds->rows->len - page_rows()),
                                 lowest_top, folds->cursor);
    /* Deep down, the tree slides left so that the cursor's name stays in sight. */
    int64_t deepest = MAX(COLS - FIGURES_WIDTH, 0) / 3;
    int64_t slide = MAX(g_array_index(folds->rows, hd_fold_row, folds->cursor).depth - deepest, 0);
    for (int i = 0; i < page_rows() && view->top_row + i < folds->rows->len; i++) {
        hd_fold_row row = g_array_index(folds->rows, hd_fold_row, view->top_row + i);
        draw_row(view, ROWS_ABOVE + i, row, (int)CLAMP(row.depth - slide, -1, 2 * deepest));
    }
}

static void draw_details(const browser *view)
{
    const hd_folds *folds = view->folds[view->callers];
    const hd_paths *paths = folds->tree->paths;
    hd_id id = hd_call_tree_node(folds->tree, hd_folds_node(folds))->site;
    const hd_site *site = hd_paths_site(paths, id);
    g_autofree char *place = hd_site_place(paths, id);
    g_autofree char *source = hd_source_text(view->report->recording, site->file, site->line);
    g_autofree char *line = g_strconcat(place, "  ", source ? g_strchug(source) : "", NULL);
    attrset(A_BOLD);
    put(LINES - 3, 0, COLS, hd_shorten_name, hd_site_name(paths, id));
    put_line(LINES - 2, A_NORMAL, line);
}

static void draw(browser *view)
{
    const char *column = hd_report_column(view->report);
    g_autofree char *scope = hd_report_scope(view->report);
    g_autofree char *title = view->callers ? g_strdup_printf("Own %s by caller: %s", column, scope)
                                           : g_strconcat("Call tree: ", scope, NULL);
    g_autofree char *titles = g_strdup_printf(
        "%9s   %s", column,
        view->callers ? "share           function, then its callers" : "total    self   call path");
    erase();
    put_line(0, A_BOLD, title);
    put_line(1, A_DIM, titles);
    draw_rows(view);
    draw_details(view);
    put_line(LINES - 1, view->status ? A_BOLD : A_DIM, view->status ? view->status : KEYS);
    view->status = NULL;
}

static void ask_for_search(browser *view)
{
    mvaddstr(LINES - 1, 0, "/");
    clrtoeol();
    echo();
    curs_set(1);
    if (getnstr(view->search, LONGEST_SEARCH) != OK)
        view->search[0] = '\0';
    curs_set(0);
    noecho();
}

static void search(browser *view, bool backwards)
{
    if (*g_strstrip(view->search) &&
        !hd_folds_search(view->folds[view->callers], view->search, backwards))
        view->status = "No function has that in its name.";
}

static int64_t rows_moved_by(int key)
{
    const struct {
        int key, letter;
        int64_t rows;
    } moves[] = {{KEY_DOWN, 'j', 1},
                 {KEY_UP, 'k', -1},
                 {KEY_NPAGE, 'f', page_rows()},
                 {KEY_PPAGE, 'b', -page_rows()},
                 {KEY_END, 'G', G_MAXINT},
                 {KEY_HOME, 'g', -G_MAXINT}};
    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
        if (key == moves[i].key || key == moves[i].letter)
            return moves[i].rows;
    }
    return 0;
}

static void act_on(browser *view, int key)
{
    hd_folds *folds = view->folds[view->callers];
    if (key == '/')
        ask_for_search(view);
    if (key == '/' || key == 'n' || key == 'N')
        search(view, key == 'N');
    else if (key == KEY_RIGHT || key == '+')
        hd_folds_unfold(folds);
    else if (key == KEY_LEFT || key == '-')
        hd_folds_fold(folds);
    else if (key == '\n' || key == ' ')
        hd_folds_toggle(folds);
    else if (key == 'h')
        hd_folds_follow_hot_path(folds);
    else if (key == '\t')
        view->callers = !view->callers;
    else
        hd_folds_move(folds, rows_moved_by(key));
}

bool hd_browse(const hd_report *report, bool callers_first, GError **error)
{
    g_autoptr(hd_call_tree) callers = hd_callers_of_all(report->tree, 0);
    g_autoptr(hd_folds) tree_folds = hd_folds_new(report->tree);
    g_autoptr(hd_folds) caller_folds = hd_folds_new(callers);
    browser view = {
        .report = report, .folds = {tree_folds, caller_folds}, .callers = callers_first};
    hd_folds_follow_hot_path(tree_folds);

    setlocale(LC_CTYPE, "");
    SCREEN *screen = newterm(NULL, stdout, stdin);
    if (!screen)
        return hd_fail(error, "this terminal's type is not known here.\nSet TERM to a common one, "
                              "such as xterm, or leave out -i.");
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    /* ERR means that the terminal has gone. */
    for (int key = 0; key != 'q' && key != ERR; key = getch()) {
        act_on(&view, key);
        draw(&view);
    }
    endwin();
    delscreen(screen);
    return true;
}
