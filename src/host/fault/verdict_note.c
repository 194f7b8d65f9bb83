#include "host/fault/verdict_note.h"

#include "core/job/snapshot_request.h"
#include "host/store/finding_codec.h"
#include "host/store/migration/findings_from_1.h"
#include "host/util/reading.h"

#include <string.h>

bool hd_verdict_note_write(const char *folder, const hd_finding *finding, hd_verdict_scope scope)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    g_ptr_array_add(list, (gpointer)finding);
    g_autoptr(GByteArray) note = hd_findings_pack(list);
    g_byte_array_prepend(note, (const guint8 *)&scope, sizeof scope);
    return hd_note_write(folder, HD_FILE_STALL, note->data, note->len);
}

hd_finding *hd_verdict_note_read(const char *folder, hd_verdict_scope *scope, GError **error)
{
    g_autofree char *path = g_build_filename(folder, HD_FILE_STALL, NULL);
    gsize size = 0;
    g_autofree char *note = hd_read_file_if_any(path, &size, error);
    if (!note)
        return *error ? NULL : hd_migrate_verdict_from_1(folder, error);
    g_autoptr(GPtrArray) list = hd_findings_new();
    if (size < sizeof *scope ||
        !hd_findings_unpack(note + sizeof *scope, size - sizeof *scope, list) || !list->len)
        return NULL;
    memcpy(scope, note, sizeof *scope);
    return g_ptr_array_steal_index(list, 0);
}
