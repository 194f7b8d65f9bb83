#include "host/attach/remote/snapshots_json.h"

/* Names may hold any bytes, and must come back equal to those read on the asking host. */
static json_t *escaped(const char *text)
{
    g_autofree char *ascii = text ? g_strescape(text, NULL) : NULL;
    return ascii ? json_string(ascii) : json_null();
}

static char *unescaped(const json_t *value)
{
    return json_is_string(value) ? g_strcompress(json_string_value(value)) : NULL;
}

#define PATH_ROW "[IooiIoIb]"
#define THREAD_ROW "[iiIb]"
#define MESSAGE_ROW "[iiiIo]"
#define LOOK_ROW "[Ioooo]"

/* Every path but the root, in the order of their ids. */
static json_t *paths_to_json(const hd_paths *paths)
{
    json_t *rows = json_array();
    for (hd_id id = 1; id < paths->paths->len; id++) {
        const hd_path *path = hd_paths_path(paths, id);
        const hd_site *site = hd_paths_site(paths, path->site);
        const hd_function *function = hd_paths_function(paths, site->function);
        json_array_append_new(rows, json_pack(PATH_ROW, (json_int_t)path->parent,
                                              escaped(function->name), escaped(function->module),
                                              function->kind, (json_int_t)site->function,
                                              escaped(hd_paths_file(paths, site->file)),
                                              (json_int_t)site->line, site->inlined));
    }
    return rows;
}

/* `ids` holds this heddle's id for each of the sender's paths. */
static hd_id own_path(const GArray *ids, json_int_t sent)
{
    return sent > 0 && sent < ids->len ? g_array_index(ids, hd_id, sent) : 0;
}

static GArray *paths_from_json(const json_t *rows, hd_paths *paths)
{
    GArray *ids = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(hd_id)), 1);
    json_int_t parent, identity, line;
    json_t *texts[3];
    int kind, inlined;
    while (json_unpack(json_array_get(rows, ids->len - 1), PATH_ROW, &parent, &texts[0], &texts[1],
                       &kind, &identity, &texts[2], &line, &inlined) == 0 &&
           json_is_string(texts[0]) && json_is_string(texts[1]) && kind >= 0 &&
           kind < HD_FRAME_KINDS) {
        g_autofree char *name = unescaped(texts[0]), *module = unescaped(texts[1]),
                        *file = unescaped(texts[2]);
        hd_function function = {.name = name, .module = module, .kind = (hd_frame_kind)kind};
        hd_site site = {hd_paths_add_distinct_function(paths, function, (uint64_t)identity),
                        hd_paths_add_file(paths, file), (uint32_t)line, inlined};
        hd_id path =
            hd_paths_add_path(paths, own_path(ids, parent), hd_paths_add_site(paths, site));
        g_array_append_val(ids, path);
    }
    return ids;
}

static json_t *look_to_json(const hd_process_snapshot *snapshot)
{
    json_t *threads = json_array(), *messages = snapshot->pending ? json_array() : json_null();
    for (guint i = 0; i < snapshot->threads->len; i++) {
        const hd_thread_snapshot *thread = hd_snapshot_thread_at(snapshot, i);
        json_array_append_new(threads, json_pack(THREAD_ROW, (int)thread->number, thread->tid,
                                                 (json_int_t)thread->path, thread->is_blocked));
    }
    for (guint i = 0; snapshot->pending && i < snapshot->pending->len; i++) {
        const hd_pending_message *message =
            &g_array_index(snapshot->pending, hd_pending_message, i);
        json_array_append_new(messages, json_pack(MESSAGE_ROW, message->kind, message->peer,
                                                  message->tag, (json_int_t)message->bytes,
                                                  escaped(message->communicator)));
    }
    return json_pack(LOOK_ROW, (json_int_t)snapshot->stopped_ns, escaped(snapshot->problem),
                     threads, escaped(snapshot->pending_problem), messages);
}

static void add_thread(hd_process_snapshot *snapshot, json_t *row, const GArray *ids)
{
    int number, tid, is_blocked;
    json_int_t path;
    if (json_unpack(row, THREAD_ROW, &number, &tid, &path, &is_blocked) == 0)
        g_array_append_vals(snapshot->threads,
                            &(hd_thread_snapshot){(uint32_t)number, tid, own_path(ids, path),
                                                  .fresh = true, .is_blocked = is_blocked},
                            1);
}

static void add_message(hd_process_snapshot *snapshot, json_t *row)
{
    int kind, peer, tag;
    json_int_t bytes;
    json_t *communicator;
    if (json_unpack(row, MESSAGE_ROW, &kind, &peer, &tag, &bytes, &communicator) != 0 || kind < 0 ||
        kind >= HD_PENDING_KINDS)
        return;
    hd_pending_message message = {kind, peer, tag, bytes, ""};
    g_autofree char *name = unescaped(communicator);
    g_strlcpy(message.communicator, name ? name : "", sizeof message.communicator);
    g_array_append_val(snapshot->pending, message);
}

static void look_from_json(json_t *row, const GArray *ids, hd_process_snapshot *snapshot)
{
    json_int_t stopped_ns;
    json_t *problem, *threads, *pending_problem, *messages;
    if (json_unpack(row, LOOK_ROW, &stopped_ns, &problem, &threads, &pending_problem, &messages) !=
        0)
        return;
    snapshot->stopped_ns = (uint64_t)stopped_ns;
    snapshot->problem = unescaped(problem);
    snapshot->pending_problem = unescaped(pending_problem);
    for (size_t i = 0; i < json_array_size(threads); i++)
        add_thread(snapshot, json_array_get(threads, i), ids);
    if (json_is_array(messages))
        snapshot->pending = g_array_new(FALSE, FALSE, sizeof(hd_pending_message));
    for (size_t i = 0; i < json_array_size(messages); i++)
        add_message(snapshot, json_array_get(messages, i));
}

/* Each process is the list of the looks at it, the latest first. */
json_t *hd_snapshots_to_json(const hd_paths *paths, const GPtrArray *snapshots)
{
    json_t *processes = json_array();
    for (guint i = 0; i < snapshots->len; i++) {
        json_t *looks = json_array();
        for (const hd_process_snapshot *look = snapshots->pdata[i]; look; look = look->earlier)
            json_array_append_new(looks, look_to_json(look));
        json_array_append_new(processes, looks);
    }
    return json_pack("[oo]", paths_to_json(paths), processes);
}

guint hd_snapshots_from_json(json_t *value, hd_paths *paths, const GPtrArray *snapshots)
{
    g_autoptr(GArray) ids = paths_from_json(json_array_get(value, 0), paths);
    const json_t *processes = json_array_get(value, 1);
    guint count = (guint)MIN(json_array_size(processes), snapshots->len);
    for (guint i = 0; i < count; i++) {
        const json_t *looks = json_array_get(processes, i);
        for (size_t k = json_array_size(looks); k-- > 0;) {
            look_from_json(json_array_get(looks, k), ids, snapshots->pdata[i]);
            if (k > 0)
                hd_process_snapshot_renew(snapshots->pdata[i]);
        }
    }
    return count;
}
