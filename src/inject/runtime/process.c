/* Signal-safe. */
#include "inject/runtime/process.h"

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/memory.h"
#include "core/os/task.h"
#include "core/tally/source_frame.h"
#include "core/tally/texts.h"
#include "core/unwind/modules.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#define PRIVATE_SEGMENT_BYTES (32 << 20)
#define SMALLEST_SEGMENT_BYTES (256 << 10)
#define LARGEST_PAGE_BYTES (64 << 10)
#define NOTICES_MAX 64

typedef struct {
    hd_segment segment;
    int pid;
    const char *live_folder;
    char live_path[PATH_MAX];
    hd_mailbox *mailbox;
    hd_table modules, notices;
    hd_tree tree;
    hd_texts texts;
} process_state;

_Atomic bool hd_process_paused;
static _Atomic bool measured;
static process_state *process;

bool hd_process_is_measured(void)
{
    return measured;
}

bool hd_process_owns_segment(void)
{
    return measured && process->pid == hd_os_pid();
}

hd_segment_header *hd_process_header(void)
{
    return process->segment.header;
}

hd_segment *hd_process_segment(void)
{
    return &process->segment;
}

hd_tree *hd_process_tree(void)
{
    return &process->tree;
}

hd_mailbox *hd_process_mailbox(void)
{
    return process->mailbox;
}

uint64_t hd_process_elapsed_ns(void)
{
    return hd_os_now_ns() - process->segment.header->start_monotonic_ns;
}

hd_text_id hd_process_text(const char *text)
{
    return hd_texts_add(&process->texts, text);
}

hd_text_id hd_process_label(const char *text)
{
    hd_text_id id = hd_texts_add_label(&process->texts, text);
    if (!id && !process->segment.header->starved)
        HD_NOTICE(
            "a process gave its regions over 16,384 names, or 4 MB of them, so the later ones "
            "show as [unnamed].\nLeave counters out of the names.");
    return id;
}

hd_frame hd_process_named_frame(hd_frame_kind kind, const char *name)
{
    return hd_frame_of_kind(kind, hd_process_text(name), 0);
}

hd_frame hd_process_source_frame(hd_frame_kind kind, const char *name, const char *file,
                                 uint32_t line)
{
    return hd_source_frame(&process->tree, &process->texts, kind, name, file, line);
}

void hd_process_describe_module(hd_frame frame)
{
    uint32_t id = hd_frame_module(frame);
    hd_module_record *record = id == HD_MODULE_NONE ? NULL : hd_table_reach(&process->modules, id);
    const hd_module *module = record && !record->path ? hd_module_by_id(id) : NULL;
    if (!module)
        return;
    record->build_id_size = module->build_id_size;
    memcpy(record->build_id, module->build_id, sizeof record->build_id);
    record->path = hd_process_text(module->path);
}

bool hd_process_has_described(uint32_t module)
{
    const hd_module_record *record = hd_table_reach(&process->modules, module);
    return record && record->path;
}

hd_frame hd_process_frame_at(uintptr_t address)
{
    const hd_module *module = hd_module_find(address);
    if (!module)
        return hd_frame_make(HD_MODULE_NONE, address);
    hd_frame frame = hd_frame_make(module->id, address - module->bias);
    hd_process_describe_module(frame);
    return frame;
}

void hd_process_notice(const char *const *parts)
{
    char text[640];
    hd_string_builder builder = hd_string_builder_start(text, sizeof text);
    for (; *parts; parts++)
        hd_append(&builder, *parts);
    hd_text_id id = hd_process_text(text);
    for (uint32_t i = 0; i < process->notices.count; i++) {
        if (*(hd_text_id *)hd_table_at(&process->notices, i) == id)
            return;
    }
    hd_text_id *notice = hd_table_append(&process->notices, 1, NULL);
    if (notice)
        *notice = id;
}

const char *hd_error_words(int negative_error)
{
    switch (-negative_error) {
    case ENOSPC:
        return "no space is left";
    case EDQUOT:
        return "the disk quota is used up";
    case EFBIG:
        return "the limit on file size is too low";
    case EACCES:
    case EPERM:
        return "permission is denied";
    case EROFS:
        return "the file system is read-only";
    case ENOENT:
        return "it does not exist";
    case EMFILE:
    case ENFILE:
        return "too many files are open";
    case ENOMEM:
        return "memory is short";
    case ENOSYS:
        return "the kernel does not offer it";
    default:
        return "the system refused";
    }
}

static int map_live_file(const hd_segment_header *identity, const char *live_folder)
{
    if (!hd_live_path(live_folder, identity, process->live_path, sizeof process->live_path))
        return -ENAMETOOLONG;
    int file = hd_live_create(process->live_path);
    if (file < 0)
        return file;
    size_t size = HD_SEGMENT_BYTES;
    void *memory = NULL;
    int result = hd_file_map_new(file, &size, &memory);
    hd_file_close(file);
    if (result == 0 && size < SMALLEST_SEGMENT_BYTES)
        result = -EFBIG;
    if (result == 0 && !hd_os_commit(memory, HD_SEGMENT_FIRST_BYTES))
        result = -ENOSPC;
    if (result == 0) {
        process->segment = (hd_segment){.header = memory, .capacity = size};
        return 0;
    }
    if (memory)
        hd_os_unmap(memory, size);
    hd_file_remove(process->live_path);
    return result;
}

bool hd_process_open(const hd_segment_header *identity, const char *live_folder)
{
    process_state *fresh = hd_os_map(sizeof *fresh);
    if (!fresh)
        return false;
    process = fresh;
    process->pid = identity->pid;
    process->live_folder = live_folder;
    hd_segment *segment = &process->segment;
    int live_error = map_live_file(identity, live_folder);
    if (live_error) {
        process->live_path[0] = '\0';
        *segment = (hd_segment){hd_os_map(PRIVATE_SEGMENT_BYTES), PRIVATE_SEGMENT_BYTES};
        if (!segment->header)
            return false;
    }
    memcpy(segment->header, identity, sizeof *identity);

    hd_table mailboxes;
    hd_table_init(&mailboxes, segment, HD_KIND_MAILBOX, HD_OWNER_PROCESS, sizeof(hd_mailbox), 1);
    process->mailbox = hd_table_reach(&mailboxes, 0);
    hd_table_init(&process->modules, segment, HD_KIND_MODULE, HD_OWNER_PROCESS,
                  sizeof(hd_module_record), HD_MODULE_LIMIT);
    hd_table_init(&process->notices, segment, HD_KIND_NOTICE, HD_OWNER_PROCESS, sizeof(hd_text_id),
                  NOTICES_MAX);
    if (!hd_texts_init(&process->texts, segment) ||
        !hd_tree_init(&process->tree, segment, HD_TREE_NODES_MAX))
        return false;
    if (live_error)
        HD_NOTICE("cannot keep live data in ", hd_live_folder(live_folder), ": ",
                  hd_error_words(live_error),
                  ". A process that is killed loses up to 30 s of its profile.\n",
                  "Make room there, or set ", HD_VARIABLE_LIVE, " to another node-local folder.");
    measured = true;
    return true;
}

void hd_process_disown(void)
{
    if (!atomic_exchange(&measured, false))
        return;
    char *memory = (char *)process->segment.header;
    size_t kept = (process->segment.header->used / LARGEST_PAGE_BYTES + 1) * LARGEST_PAGE_BYTES;
    kept = HD_MIN(kept, process->segment.capacity);
    hd_os_unmap(memory + kept, process->segment.capacity - kept);
    hd_file_replace_mapping(memory, kept);
}

void hd_process_abandon(void)
{
    measured = false;
}

void *hd_process_record(hd_table *table, uint32_t kind, uint32_t size)
{
    if (table->segment != &process->segment)
        hd_table_init(table, &process->segment, kind, HD_OWNER_PROCESS, size, 1);
    return hd_table_reach(table, 0);
}

void hd_process_sweep(void)
{
    hd_live_witness_kills(process->live_folder, process->segment.header->run_id);
    hd_live_sweep(process->live_folder);
}

void hd_process_each_neighbour(hd_mailbox_visitor *visit, void *context)
{
    hd_live_each_mailbox(process->live_folder, process->segment.header, visit, context);
}

void hd_process_unlink(void)
{
    if (process->live_path[0])
        hd_file_remove(process->live_path);
    process->live_path[0] = '\0';
}
