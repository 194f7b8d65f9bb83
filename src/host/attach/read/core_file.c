#include "host/attach/read/core_file.h"

#include "host/attach/read/process.h"
#include "host/attach/read/thread_walks.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/procfs.h>
#include <sys/stat.h>

#define MAX_ENVIRONMENT_BYTES (2u << 20)

typedef struct {
    hd_target *target;
    GArray *threads; /* struct elf_prstatus */
    pid_t pid;
    uint64_t vdso, program_name; /* addresses */
    bool cut;
} core_notes;

static uint64_t word_at(const char *data, size_t index)
{
    uint64_t word;
    memcpy(&word, data + index * sizeof word, sizeof word);
    return word;
}

/* A count, the page size, (start, end, page) for each mapping, and then their paths. */
static void read_files(hd_target *target, const char *data, size_t size)
{
    size_t words = size / sizeof(uint64_t);
    if (words < 2 || word_at(data, 0) > (words - 2) / 3)
        return;
    uint64_t count = word_at(data, 0), page_size = word_at(data, 1);
    const char *path = data + (2 + 3 * count) * sizeof(uint64_t), *end = data + size;
    for (uint64_t i = 0; i < count && memchr(path, '\0', end - path); i++) {
        hd_mapping mapping = {word_at(data, 2 + 3 * i), word_at(data, 3 + 3 * i),
                              word_at(data, 4 + 3 * i) * page_size, .may_be_code = true};
        if (mapping.start < mapping.end)
            hd_target_add_mapping(target, mapping, path);
        path += strlen(path) + 1;
    }
}

static void read_note(core_notes *notes, uint32_t type, const char *data, size_t size)
{
    if (type == NT_PRSTATUS && size == sizeof(struct elf_prstatus))
        g_array_append_vals(notes->threads, data, 1);
    if (type == NT_PRPSINFO && size == sizeof(struct elf_prpsinfo))
        memcpy(&notes->pid, data + offsetof(struct elf_prpsinfo, pr_pid), sizeof notes->pid);
    if (type == NT_FILE)
        read_files(notes->target, data, size);
    for (size_t i = 0; type == NT_AUXV && i + 1 < size / sizeof(uint64_t); i += 2) {
        if (word_at(data, i) == AT_SYSINFO_EHDR)
            notes->vdso = word_at(data, i + 1);
        if (word_at(data, i) == AT_EXECFN)
            notes->program_name = word_at(data, i + 1);
    }
}

static void read_segments(core_notes *notes, Elf *elf, uint64_t file_size)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        notes->cut |= segment.p_offset + segment.p_filesz > file_size;
        if (segment.p_type == PT_LOAD)
            hd_ranges_add(notes->target->segments, segment.p_vaddr,
                          segment.p_vaddr + segment.p_filesz, segment.p_offset);
        Elf_Data *data =
            segment.p_type == PT_NOTE
                ? elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_NHDR)
                : NULL;
        GElf_Nhdr note;
        for (size_t next = 0, name, content;
             data && (next = gelf_getnote(data, next, &note, &name, &content));)
            read_note(notes, note.n_type, (char *)data->d_buf + content, note.n_descsz);
    }
    hd_ranges_sort(notes->target->segments);
}

static int by_start(const void *a, const void *b)
{
    const hd_mapping *left = a, *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

static void find_modules(core_notes *notes)
{
    hd_target *target = notes->target;
    const hd_range *vdso = hd_ranges_find(target->segments, notes->vdso);
    if (vdso)
        hd_target_add_mapping(target, (hd_mapping){vdso->start, vdso->end, .may_be_code = true},
                              "[vdso]");
    g_array_sort(target->mappings, by_start);
    hd_target_find_modules(target);
}

/* The kernel puts the environment's strings just before the program's name. */
static int32_t read_rank(const core_notes *notes)
{
    const hd_range *stack = hd_ranges_find(notes->target->segments, notes->program_name);
    size_t size = stack ? MIN(notes->program_name - stack->start, MAX_ENVIRONMENT_BYTES) : 0;
    g_autofree char *text = g_malloc0(size + 1);
    hd_target_read(notes->target, notes->program_name - size, text, size);
    g_autoptr(GPtrArray) environment = g_ptr_array_new();
    for (size_t end = size; end > 1 && text[end - 2];) {
        const char *before = memrchr(text, '\0', end - 1);
        end = before ? before + 1 - text : 0;
        g_ptr_array_add(environment, text + end);
    }
    g_ptr_array_add(environment, NULL);
    hd_placement placement;
    return hd_placement_in((char **)environment->pdata, &placement) ? placement.rank : -1;
}

static bool read_notes(core_notes *notes, const char *path, GError **error)
{
    int descriptor = notes->target->memory;
    struct stat status;
    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)
                             ? elf_begin(descriptor, ELF_C_READ_MMAP, NULL)
                             : NULL;
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || header.e_type != ET_CORE)
        return hd_fail(error,
                       "%s is not a core file.\nGive a process id, or a core file that is not "
                       "compressed (`coredumpctl dump` writes one).",
                       path);
    read_segments(notes, elf, status.st_size);
    if (notes->threads->len == 0)
        return hd_fail(error,
                       "%s lists no threads: it is cut short, or from another kind of processor.\n"
                       "Make room for cores with `ulimit -c unlimited`, and read them where they "
                       "were made.",
                       path);
    find_modules(notes);
    return true;
}

hd_process_snapshot *hd_core_read(hd_symbols *symbols, hd_paths *paths, const char *path,
                                  bool with_helpers, GPtrArray *snapshots, GError **error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) {
        hd_fail(error, "cannot open %s: %s.\nGive a process id, or a core file.", path,
                g_strerror(errno));
        return NULL;
    }
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(struct elf_prstatus));
    core_notes notes = {.target = hd_target_new(descriptor), .threads = threads};
    notes.target->segments = hd_ranges_new();
    if (!read_notes(&notes, path, error)) {
        hd_target_free(notes.target);
        return NULL;
    }
    const struct elf_prstatus *all = (const void *)threads->data;
    int signal = all->pr_cursig == SIGSTOP ? 0 : all->pr_cursig;
    g_autoptr(hd_thread_walks) walks = hd_thread_walks_new(notes.target);
    for (guint i = 0; i < threads->len; i++) {
        hd_thread_walk *walk = hd_thread_walks_add(walks, all[i].pr_pid);
        walk->capture.taken =
            hd_registers_from_set(all[i].pr_reg, sizeof all[i].pr_reg, &walk->capture.registers);
        hd_capture_python(&walk->capture);
        /* A thread that crashed is shown, whoever started it. */
        hd_thread_walks_unwind(walks, walk, all[i].pr_pid == notes.pid || (i == 0 && signal));
    }
    hd_process_snapshot *snapshot =
        hd_process_snapshots_add(snapshots, read_rank(&notes), notes.pid);
    if (notes.cut)
        snapshot->problem = g_strdup("its core file is cut short, so stacks may be too.\n"
                                     "Make room for cores with `ulimit -c unlimited`.");
    hd_thread_walks_name(walks, symbols, paths, with_helpers, snapshot);
    snapshot->ending = signal ? HD_ENDING_SIGNAL : HD_ENDING_UNSEEN;
    snapshot->ending_signal = signal;
    if (signal && snapshot->threads->len > 0)
        snapshot->crash_path = hd_snapshot_thread_at(snapshot, 0)->path;
    return snapshot;
}
