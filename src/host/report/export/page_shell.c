#include "host/report/export/page_shell.h"

#include <glib.h>

static char *script_hash(const unsigned char *script)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, script, -1);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

/* Without a "<", no text can end the element that holds it. */
static int write_inside_script(const char *json, size_t size, void *stream)
{
    for (const char *at = json; at < json + size; at++) {
        if (*at == '<')
            fputs("\\u003c", stream);
        else
            fputc(*at, stream);
    }
    return 0;
}

void hd_write_page(hd_page_parts parts, const json_t *data, FILE *stream)
{
    g_autofree char *hash = script_hash(parts.script);
    fprintf(stream,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" "
            "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>heddle</title>\n<style>\n%s</style>\n%s"
            "<script type=\"application/json\" id=\"data\">",
            hash, (const char *)parts.style, (const char *)parts.body);
    json_dump_callback(data, write_inside_script, stream,
                       JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    fprintf(stream, "</script>\n<script>%s</script>\n</html>\n", (const char *)parts.script);
}
