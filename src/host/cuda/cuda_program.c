/* The section .nv_fatbin is a row of containers, one for each source file, each a row of entries.
 * NVIDIA does not publish the layout of an entry: the tests check it against nvcc's output. */
#include "host/cuda/cuda_program.h"

#include "host/symbols/elf/elf_file.h"

#include <stdlib.h>
#include <string.h>

#define CONTAINER_MAGIC 0xba55ed50U
#define ENTRY_PTX 1
#define ENTRY_CUBIN 2
#define CAPABILITY_MAX 999
#define FLAG_FOR_ONE 0x100000
#define FLAG_FOR_FAMILY 0x200000

typedef struct {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
} container_header;

typedef struct {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t other[2];
    uint16_t ptx_minor, ptx_major;
    uint32_t capability, more[2];
    uint64_t flags;
} entry_header;

/* The header stays in `rest`. */
static bool peek_header(hd_cursor rest, void *header, size_t size)
{
    return hd_cursor_left(&rest) >= size && memcpy(header, rest.at, size);
}

/* Moves past a header and its contents. False if they do not fit. */
static bool take(hd_cursor *rest, uint64_t header_size, uint64_t size, hd_cursor *contents)
{
    hd_cursor_take(rest, header_size);
    *contents = hd_cursor_take(rest, size);
    return header_size > 0 && !rest->failed;
}

static const char *find_text(hd_cursor within, const char *text)
{
    return memmem(within.at, hd_cursor_left(&within), text, strlen(text));
}

/* nvcc adds one without kernels as it links, for its own default architecture. */
static bool is_empty_cubin(hd_cursor contents)
{
    return hd_cursor_left(&contents) > SELFMAG && memcmp(contents.at, ELFMAG, SELFMAG) == 0 &&
           !find_text(contents, ".text.");
}

/* PTX 7.0 came with CUDA 11.0, and they have kept step since, but for 12.6, which had none. */
static int cuda_of_ptx(int major, int minor)
{
    return major < 7 ? 0 : (major + 4) * 1000 + (minor + (major == 8 && minor > 5)) * 10;
}

static void read_unit(hd_cuda_program *program, hd_cursor rest, guint unit)
{
    entry_header entry;
    hd_cursor contents;
    while (peek_header(rest, &entry, sizeof entry) &&
           take(&rest, entry.header_size, entry.size, &contents)) {
        bool is_ptx = entry.kind == ENTRY_PTX;
        if (entry.capability > CAPABILITY_MAX ||
            (!is_ptx && (entry.kind != ENTRY_CUBIN || is_empty_cubin(contents))))
            continue;
        hd_cuda_code code = {.unit = unit,
                             .capability = (int)entry.capability,
                             .reach = entry.flags & FLAG_FOR_ONE      ? HD_CUDA_FOR_ONE
                                      : entry.flags & FLAG_FOR_FAMILY ? HD_CUDA_FOR_FAMILY
                                                                      : HD_CUDA_FOR_LATER,
                             .is_ptx = is_ptx,
                             .oldest_driver =
                                 is_ptx ? cuda_of_ptx(entry.ptx_major, entry.ptx_minor) : 0};
        g_array_append_val(program->code, code);
        /* The toolkit's own label may be compressed. */
        program->runtime_major = MAX(program->runtime_major, code.oldest_driver / 1000);
    }
}

static int toolkit_major(hd_cursor section)
{
    static const char label[] = "Cuda compilation tools, release ";
    const char *found = find_text(section, label);
    if (!found)
        return 0;
    found += strlen(label);
    g_autofree char *number = g_strndup(found, MIN((const char *)section.end - found, 3));
    return atoi(number);
}

/* It has the words of each error, even in a stripped program that has no kernel. */
static bool has_static_runtime(Elf *elf)
{
    return hd_elf_section_has_text(elf, ".rodata", "invalid device symbol") &&
           hd_elf_section_has_text(elf, ".rodata", "cudaErrorStubLibrary");
}

static void read_kernels(hd_cuda_program *program, Elf *elf)
{
    GElf_Shdr header;
    hd_cursor rest = hd_elf_contents(elf, ".nv_fatbin", &header), contents;
    program->runtime_major = toolkit_major(rest);
    container_header container;
    for (guint unit = 0;
         peek_header(rest, &container, sizeof container) && container.magic == CONTAINER_MAGIC &&
         take(&rest, container.header_size, container.size, &contents);
         unit++)
        read_unit(program, contents, unit);
}

static void read_needs(hd_cuda_program *program, Elf *elf)
{
    static const char runtime[] = "libcudart.so.";
    GElf_Shdr header;
    Elf_Scn *section = hd_elf_section(elf, ".dynamic", &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
        const char *name =
            entry.d_tag == DT_NEEDED ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : NULL;
        if (name && g_str_has_prefix(name, runtime)) {
            program->has_shared_runtime = true;
            program->runtime_major = atoi(name + strlen(runtime));
        }
    }
}

hd_cuda_program *hd_cuda_program_read(const char *path)
{
    g_autoptr(Elf) elf = hd_elf_open(path, NULL);
    if (!elf)
        return NULL;
    g_autoptr(hd_cuda_program) program = g_new0(hd_cuda_program, 1);
    program->code = g_array_new(FALSE, FALSE, sizeof(hd_cuda_code));
    read_kernels(program, elf);
    read_needs(program, elf);
    bool has_cuda = program->code->len || program->has_shared_runtime || has_static_runtime(elf);
    return has_cuda ? g_steal_pointer(&program) : NULL;
}

bool hd_file_has_kernels(const char *path)
{
    g_autoptr(Elf) elf = hd_elf_open(path, NULL);
    GElf_Shdr header;
    return hd_elf_section(elf, ".nv_fatbin", &header) != NULL;
}

void hd_cuda_program_free(hd_cuda_program *program)
{
    g_array_unref(program->code);
    g_free(program);
}

static bool fits(const hd_cuda_code *code, int capability, int driver)
{
    if (driver < code->oldest_driver || capability < code->capability)
        return false;
    if (code->reach == HD_CUDA_FOR_ONE)
        return capability == code->capability;
    return (code->is_ptx && code->reach == HD_CUDA_FOR_LATER) ||
           capability / 10 == code->capability / 10;
}

bool hd_cuda_program_runs_on(const hd_cuda_program *program, int capability, int driver)
{
    const hd_cuda_code *code = (const hd_cuda_code *)program->code->data;
    for (guint i = 0; i < program->code->len;) {
        bool has_fit = false;
        for (guint unit = code[i].unit; i < program->code->len && code[i].unit == unit; i++)
            has_fit |= fits(&code[i], capability, driver);
        if (!has_fit)
            return false;
    }
    return true;
}

char *hd_cuda_program_targets(const hd_cuda_program *program)
{
    static const char *const suffixes[HD_CUDA_REACHES] = {"", "f", "a"};
    bool is_held[2][CAPABILITY_MAX + 1][HD_CUDA_REACHES] = {0};
    for (guint i = 0; i < program->code->len; i++) {
        const hd_cuda_code *code = &g_array_index(program->code, hd_cuda_code, i);
        is_held[code->is_ptx][code->capability][code->reach] = true;
    }
    GString *targets = g_string_new(NULL);
    for (int is_ptx = 0; is_ptx < 2; is_ptx++) {
        for (int capability = 0; capability <= CAPABILITY_MAX; capability++) {
            for (hd_cuda_reach reach = 0; reach < HD_CUDA_REACHES; reach++) {
                if (is_held[is_ptx][capability][reach])
                    g_string_append_printf(targets, "%s%s_%d%s", targets->len ? ", " : "",
                                           is_ptx ? "compute" : "sm", capability, suffixes[reach]);
            }
        }
    }
    return g_string_free(targets, FALSE);
}
