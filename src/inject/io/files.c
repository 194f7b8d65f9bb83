/* Signal-safe. */
#include "inject/io/files.h"

#include "core/base/attributes.h"
#include "core/base/hash.h"
#include "core/base/string_builder.h"
#include "core/memory/arena.h"
#include "core/os/linux/syscall.h"
#include "core/os/memory.h"
#include "inject/runtime/process.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#define FILES_MAX 4096
#define GROUPS_MAX 1024U /* families and folders */
#define FILE_NAME_BYTES (1 << 20)
#define GROUP_NAME_BYTES (1U << 18)
#define FAMILY_MEMBERS_MAX 256
#define FOLDER_MEMBERS_MAX 1024
#define BUCKETS 1024
#define DEVICES_MAX 32
#define CONFIRMED_EVERY 64
/* The kernel's default for fs.nr_open. Any higher descriptor is looked up for each call. */
#define DESCRIPTORS_MAX (1 << 20)
/* Of /dev/null, /dev/zero and /dev/urandom, which never wait. */
#define MEMORY_DEVICES_MAJOR 1

typedef struct {
    hd_table records, names;
    _Atomic uint32_t file_count, group_count, file_name_bytes, group_name_bytes;
    _Atomic hd_file_id buckets[BUCKETS];
    _Atomic uint16_t members[BUCKETS]; /* by the hash of a family or a folder */
    _Atomic hd_file_id *_Atomic high_descriptors;
    _Atomic unsigned high_end;
    /* A device's number in the upper half, and its file system's in the lower. */
    _Atomic uint64_t devices[DEVICES_MAX];
} file_list;

_Atomic hd_file_id hd_low_descriptors[HD_LOW_DESCRIPTORS];
static file_list *list;
static _Atomic uint32_t folder_changes;
static _Atomic bool changes_folder_unseen;

hd_io_file_record *hd_file_record(hd_file_id file)
{
    return hd_table_at(&list->records, file);
}

static uint64_t key_of(const char *name)
{
    return hd_hash_bytes(0, name, strlen(name));
}

static hd_file_id find(const char *name)
{
    uint64_t key = key_of(name);
    hd_file_id file = list->buckets[key % BUCKETS];
    while (file && hd_file_record(file)->key != key)
        file = (hd_file_id)hd_file_record(file)->next_in_bucket;
    return file;
}

/* Two threads may add the same name, and the merge then joins the two records. */
static hd_file_id add(const char *name, hd_io_file_kind kind)
{
    uint32_t size = (uint32_t)strlen(name) + 1, start, index;
    bool is_file = kind == HD_IO_FILE;
    _Atomic uint32_t *count = is_file ? &list->file_count : &list->group_count;
    _Atomic uint32_t *bytes = is_file ? &list->file_name_bytes : &list->group_name_bytes;
    if (*count >= (is_file ? FILES_MAX : GROUPS_MAX) ||
        *bytes + size > (is_file ? FILE_NAME_BYTES : GROUP_NAME_BYTES))
        return HD_FILE_UNKNOWN;
    ++*count;
    *bytes += size;
    char *text = hd_table_append(&list->names, size, &start);
    hd_io_file_record *record = text ? hd_table_append(&list->records, 1, &index) : NULL;
    if (!record)
        return HD_FILE_UNKNOWN;
    memcpy(text, name, size);
    record->key = key_of(name);
    record->name = start;
    record->kind = kind;
    _Atomic hd_file_id *bucket = &list->buckets[record->key % BUCKETS];
    hd_file_id first = *bucket;
    do
        record->next_in_bucket = first;
    while (!atomic_compare_exchange_weak(bucket, &first, (hd_file_id)index));
    return (hd_file_id)index;
}

static hd_file_id reach(const char *name, hd_io_file_kind kind, bool may_add)
{
    hd_file_id file = find(name);
    return file || !may_add ? file : add(name, kind);
}

bool hd_files_start(void)
{
    for (int i = 0; i < HD_LOW_DESCRIPTORS; i++) {
        if (hd_low_descriptors[i])
            hd_low_descriptors[i] = HD_FILE_UNKNOWN;
    }
    list = hd_arena_allocate(sizeof *list);
    if (!list)
        return false;
    hd_table_init(&list->records, hd_process_segment(), HD_KIND_IO_FILE, HD_OWNER_PROCESS,
                  sizeof(hd_io_file_record), 2 * (FILES_MAX + GROUPS_MAX));
    hd_table_init(&list->names, hd_process_segment(), HD_KIND_IO_NAME, HD_OWNER_PROCESS, 1,
                  2 * (FILE_NAME_BYTES + GROUP_NAME_BYTES));
    return hd_table_append(&list->records, 1, NULL) && add("/*", HD_IO_FOLDER) == HD_FILE_ANY;
}

/* Turns a name, or that of a folder's record, into the record's name of the folder above it. */
static void name_folder(char *name)
{
    char *slash = strrchr(name, '/');
    if (slash > name && strcmp(slash, "/*") == 0) {
        *slash = '\0';
        slash = strrchr(name, '/');
    }
    memcpy(slash, "/*", sizeof "/*");
}

static _Atomic uint16_t *members_of(const char *group)
{
    return &list->members[key_of(group) % BUCKETS];
}

/* Some room is kept for each level further up, so that many small folders share their parent's. */
static bool has_room_at(int level)
{
    int kept_log2 = 2 + HD_MIN(level, 8);
    return list->group_count < GROUPS_MAX - (GROUPS_MAX >> kept_log2) &&
           list->group_name_bytes < GROUP_NAME_BYTES - (GROUP_NAME_BYTES >> kept_log2);
}

/* The buffer's text is absolute, and leaves room for a star. */
static hd_file_id place(hd_name_buffer *buffer, bool may_add)
{
    char *name = buffer->text;
    if (hd_starts_with(name, "/proc/"))
        return reach("/proc/*", HD_IO_FOLDER, may_add);
    if (hd_starts_with(name, "/sys/"))
        return reach("/sys/*", HD_IO_FOLDER, may_add);
    hd_file_id file = find(name);
    if (file)
        return file;

    bool has_family = hd_io_name_family(name, buffer->shorter);
    _Atomic uint16_t *in_family = members_of(buffer->shorter);
    bool is_family_full = has_family && *in_family >= FAMILY_MEMBERS_MAX;
    if (is_family_full && (file = reach(buffer->shorter, HD_IO_FAMILY, may_add && has_room_at(0))))
        return file;

    char *folder = memcpy(buffer->shorter, name, strlen(name) + 1);
    name_folder(folder);
    _Atomic uint16_t *in_folder = members_of(folder);
    if (!is_family_full && *in_folder < FOLDER_MEMBERS_MAX && list->file_count < FILES_MAX) {
        if (!may_add)
            return HD_FILE_UNKNOWN;
        file = add(name, HD_IO_FILE);
        *in_family += file && has_family;
        *in_folder += file != HD_FILE_UNKNOWN;
    }
    for (int level = 0; !file; level++, name_folder(folder))
        file = reach(folder, HD_IO_FOLDER, may_add && has_room_at(level));
    return file;
}

/* Appends the parts of `name` to an absolute folder, which is "" for the root. Leading ".." are
 * resolved, but no later one, since the part before it may be a link. */
static void append_parts(char *text, const char *name)
{
    const size_t room = PATH_MAX - sizeof "/*";
    size_t length = HD_MIN(strlen(text), room);
    length -= length > 0 && text[length - 1] == '/';
    for (bool is_leading = true; *name; name += *name == '/') {
        size_t size = strcspn(name, "/");
        if (is_leading && size == 2 && name[0] == '.' && name[1] == '.') {
            while (length > 0 && text[--length] != '/')
                continue;
        } else if (size > 1 || (size == 1 && *name != '.')) {
            if (length + 1 + size > room)
                break;
            text[length++] = '/';
            memcpy(text + length, name, size);
            length += size;
            is_leading = false;
        }
        name += size;
    }
    if (length == 0)
        text[length++] = '/';
    text[length] = '\0';
}

static bool names_a_descriptor(const char *name)
{
    return hd_starts_with(name, "/dev/fd/") || hd_starts_with(name, "/dev/std") ||
           hd_starts_with(name, "/proc/self/fd/");
}

static hd_file_id look_up(hd_name_buffer *buffer, int folder, const char *name, bool may_add)
{
    char *text = buffer->text;
    if (*name == '/') {
        *text = '\0';
    } else if (folder == AT_FDCWD) {
        /* A folder that was removed, or that lies outside the root, has no name. */
        if (HD_SYSCALL(getcwd, text, sizeof buffer->text) <= 0 || *text != '/')
            return may_add ? HD_FILE_ANY : HD_FILE_UNKNOWN;
    } else {
        hd_file_id known = hd_descriptor_file(folder);
        known = known || !may_add ? known : hd_file_discover(buffer, folder);
        if (!known || known == HD_FILE_HIDDEN || hd_file_record(known)->kind != HD_IO_FILE)
            return known;
        const char *start = hd_table_at(&list->names, hd_file_record(known)->name);
        memcpy(text, start, strlen(start) + 1);
    }
    append_parts(text, name);
    return names_a_descriptor(text) ? HD_FILE_UNKNOWN : place(buffer, may_add);
}

void hd_files_note_new_folder(void)
{
    folder_changes++;
}

/* Asking for the working folder costs as much as a stat, so a name that comes again is remembered.
 * nftw and bare system calls change the folder unseen. So the answer is confirmed at its first few
 * uses and then now and again, and after one surprise none is trusted. */
hd_file_id hd_file_named(hd_name_buffer *buffer, int folder, const char *name, bool may_add)
{
    if ((folder != AT_FDCWD && *name != '/') || changes_folder_unseen)
        return look_up(buffer, folder, name, may_add);
    uint64_t key = hd_hash_pair(key_of(name), folder_changes);
    struct hd_recent_name *recent = &buffer->recent[key % HD_RECENT_NAMES];
    bool is_known = recent->key == key && recent->file;
    uint32_t uses = is_known ? ++recent->uses : 0;
    if (uses & (uses - 1) & (CONFIRMED_EVERY - 1))
        return recent->file;
    hd_file_id file = look_up(buffer, folder, name, may_add);
    if (is_known && file != recent->file && hd_file_record(recent->file)->kind == HD_IO_FILE)
        changes_folder_unseen = true;
    *recent = (struct hd_recent_name){key, uses, file};
    return file;
}

/* A network's file system may ask its servers, so each device is asked once. */
static uint32_t file_system_of(int descriptor, const struct stat *status)
{
    uint32_t device = (uint32_t)status->st_dev;
    _Atomic uint64_t *known = &list->devices[hd_hash_pair(device, 0) % DEVICES_MAX];
    uint64_t entry = *known;
    struct statfs facts = {0};
    if (entry && entry >> 32 == device)
        return (uint32_t)entry;
    HD_SYSCALL(fstatfs, descriptor, &facts);
    *known = (uint64_t)device << 32 | (uint32_t)facts.f_type;
    return (uint32_t)facts.f_type;
}

static bool is_channel(const struct stat *status)
{
    if (S_ISCHR(status->st_mode))
        return (status->st_rdev >> 8 & 0xfff) != MEMORY_DEVICES_MAJOR;
    return !S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode) && !S_ISBLK(status->st_mode);
}

static void describe(hd_io_file_record *record, int descriptor)
{
    struct stat status = {0};
    if (record->flags & HD_IO_DESCRIBED || HD_SYSCALL(fstat, descriptor, &status) < 0)
        return;
    record->flags |= HD_IO_DESCRIBED;
    if (!is_channel(&status))
        record->file_system = S_ISCHR(status.st_mode) ? 0 : file_system_of(descriptor, &status);
    else if (record->kind == HD_IO_FILE)
        record->kind = HD_IO_CHANNEL;
}

hd_file_id hd_high_descriptor_file(int descriptor)
{
    return list && (unsigned)descriptor < list->high_end ? list->high_descriptors[descriptor]
                                                         : HD_FILE_UNKNOWN;
}

static _Atomic hd_file_id *slot_of(unsigned descriptor)
{
    if (descriptor < HD_LOW_DESCRIPTORS)
        return &hd_low_descriptors[descriptor];
    if (descriptor >= DESCRIPTORS_MAX)
        return NULL;
    if (!list->high_descriptors) {
        _Atomic hd_file_id *none = NULL, *fresh = hd_os_map(DESCRIPTORS_MAX * sizeof *fresh);
        if (!fresh)
            return NULL;
        if (!atomic_compare_exchange_strong(&list->high_descriptors, &none, fresh))
            hd_os_unmap((void *)fresh, DESCRIPTORS_MAX * sizeof *fresh);
    }
    for (unsigned end = list->high_end; end <= descriptor;)
        atomic_compare_exchange_weak(&list->high_end, &end, descriptor + 1);
    return &list->high_descriptors[descriptor];
}

/* The child of a vfork shares this table, but not the descriptors. So only the owner changes it. */
void hd_descriptor_set(int descriptor, hd_file_id file, int flags)
{
    if (file && file != HD_FILE_HIDDEN) {
        describe(hd_file_record(file), descriptor);
        if (flags & O_DSYNC)
            hd_file_record(file)->flags |= HD_IO_SYNCHRONOUS;
    }
    if (hd_descriptor_file(descriptor) == file || !hd_process_owns_segment())
        return;
    _Atomic hd_file_id *slot = slot_of((unsigned)descriptor);
    if (slot)
        atomic_store_explicit(slot, file, memory_order_release);
}

void hd_descriptors_forget(unsigned first, unsigned last)
{
    bool is_owner = false;
    unsigned end = HD_MAX(list ? list->high_end : 0, HD_LOW_DESCRIPTORS);
    for (unsigned descriptor = first; descriptor <= last && descriptor < end; descriptor++) {
        if (!hd_descriptor_file((int)descriptor))
            continue;
        if (!is_owner && !(is_owner = hd_process_owns_segment()))
            return;
        atomic_store_explicit(slot_of(descriptor), HD_FILE_UNKNOWN, memory_order_relaxed);
    }
}

static hd_file_id channel_of(int descriptor, const struct stat *status)
{
    static const char *const standard[] = {"[standard input]", "[standard output]",
                                           "[standard error]"};
    if ((size_t)descriptor < HD_COUNT(standard))
        return reach(standard[descriptor], HD_IO_STANDARD, true);
    return reach(S_ISFIFO(status->st_mode)   ? "[pipes]"
                 : S_ISSOCK(status->st_mode) ? "[sockets]"
                                             : "[other descriptors]",
                 HD_IO_CHANNEL, true);
}

static hd_file_id file_behind(hd_name_buffer *buffer, int descriptor, const struct stat *status)
{
    static const char deleted[] = " (deleted)";
    char link[sizeof "/proc/self/fd/" + 3 * sizeof descriptor], *text = buffer->text;
    hd_format_into(link, sizeof link, "/proc/self/fd/%d", descriptor);
    long length = HD_SYSCALL(readlinkat, AT_FDCWD, link, text, PATH_MAX - sizeof "/*");
    if (length <= 0 || *text != '/')
        return HD_FILE_ANY;
    text[length] = '\0';
    char *suffix = text + length - HD_MIN((size_t)length, strlen(deleted));
    if (status->st_nlink == 0 && strcmp(suffix, deleted) == 0)
        *suffix = '\0';
    return place(buffer, true);
}

hd_file_id hd_file_discover(hd_name_buffer *buffer, int descriptor)
{
    struct stat status = {0};
    if (descriptor < 0 || HD_SYSCALL(fstat, descriptor, &status) < 0)
        return HD_FILE_UNKNOWN;
    hd_file_id file = is_channel(&status) ? channel_of(descriptor, &status)
                                          : file_behind(buffer, descriptor, &status);
    hd_descriptor_set(descriptor, file ? file : HD_FILE_HIDDEN, 0);
    return file;
}
