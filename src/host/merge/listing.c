#include "host/merge/listing.h"

#include "core/job/checkpoint.h"
#include "core/job/run_folder.h"
#include "host/util/reading.h"

#include <string.h>

#define FOLDERS_WORTH_A_THREAD 4
#define HEADER_FACTS offsetof(hd_segment_header, parts)

static GByteArray *work_on_share(hd_workers *workers, GByteArray *paths, hd_subfolder_work *work)
{
    g_autoptr(GByteArray) heard = hd_workers_broadcast(workers, paths);
    GByteArray *findings = g_byte_array_new();
    hd_buffer left = hd_buffer_open(heard);
    for (int member = 0; hd_buffer_size(&left); member = (member + 1) % workers->size) {
        const char *path = hd_buffer_take_text(&left);
        if (member == workers->member)
            work(path, findings);
    }
    hd_workers_gather(workers, findings);
    return findings;
}

GByteArray *hd_share_subfolders(const hd_worker_pool *pool, const hd_task *task, const char *folder,
                                const char *prefix, hd_subfolder_work *work, GError **error)
{
    g_autoptr(GPtrArray) names = hd_read_folder(folder, error);
    if (!names)
        return NULL;
    g_autoptr(GByteArray) paths = g_byte_array_new();
    size_t count = 0;
    for (guint i = 0; i < names->len; i++) {
        const char *name = g_ptr_array_index(names, i);
        if (!g_str_has_prefix(name, prefix))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        hd_buffer_put_text(paths, path);
        count++;
    }
    g_autoptr(hd_workers) workers = hd_workers_call(pool, count / FOLDERS_WORTH_A_THREAD, task);
    return work_on_share(workers, paths, work);
}

void hd_help_with_subfolders(hd_workers *workers, hd_subfolder_work *work)
{
    g_byte_array_unref(work_on_share(workers, NULL, work));
}

/* A finding is a checkpoint's path and its header's facts, or an empty path and a failure. */
static void list_host(const char *folder, GByteArray *findings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) names = hd_read_folder(folder, &error);
    for (guint i = 0; !error && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, g_ptr_array_index(names, i), NULL);
        hd_segment_header header;
        bool is_whole = hd_read_start(path, &header, sizeof header, &error) == sizeof header &&
                        hd_checkpoint_header_is_whole(&header);
        hd_buffer_put_text(findings, path);
        hd_buffer_put_block(findings, &header, is_whole ? HEADER_FACTS : 0);
    }
    if (error) {
        hd_buffer_put_text(findings, "");
        hd_buffer_put_text(findings, error->message);
    }
}

static void help_list(hd_workers *workers)
{
    hd_help_with_subfolders(workers, list_host);
}

const hd_task hd_task_list = {"list", help_list};

bool hd_list_checkpoints(const hd_worker_pool *pool, const char *folder,
                         hd_checkpoint_visitor *visit, void *context, GError **error)
{
    g_autoptr(GByteArray) findings =
        hd_share_subfolders(pool, &hd_task_list, folder, HD_PREFIX_CHECKPOINTS, list_host, error);
    if (!findings)
        return false;
    hd_segment_header header = {0};
    for (hd_buffer left = hd_buffer_open(findings); hd_buffer_size(&left);) {
        const char *path = hd_buffer_take_text(&left);
        if (!*path)
            return hd_fail(error, "%s", hd_buffer_take_text(&left));
        hd_buffer facts = hd_buffer_take_block(&left);
        memcpy(&header, facts.next, hd_buffer_size(&facts));
        visit(path, hd_buffer_size(&facts) ? &header : NULL, context);
    }
    return true;
}
