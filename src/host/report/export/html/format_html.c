/* The page of one recording. */
#include "host/report/export/html/page_data.h"
#include "host/report/export/page_shell.h"

static const unsigned char body[] = {
#include "page/body.inc"
};
static const unsigned char style[] = {
#include "page/style.inc"
};
static const unsigned char script[] = {
#include "page/script.inc"
};

static bool write_html(const hd_report *report, FILE *stream, GError **error)
{
    g_autoptr(json_t) data = hd_page_data(report, error);
    if (!data)
        return false;
    hd_write_page((hd_page_parts){body, style, script}, data, stream);
    return true;
}

const hd_format hd_format_html = {.name = "html",
                                  .holds_command = true,
                                  .holds_source = true,
                                  .holds_names = true,
                                  .write = write_html};
