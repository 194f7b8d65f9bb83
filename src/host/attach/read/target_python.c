#include "host/attach/read/target_python.h"

#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "host/attach/read/target_module.h"

#include <string.h>

typedef struct {
    uint64_t state, handle;
} thread_state;

struct hd_target_python {
    hd_python_reader reader;
    hd_python facts;
    hd_target *target;
    GArray *states; /* thread_state, the newest first */
};

/* The executable comes first, since it may hold the copy of a variable that is really used. */
typedef struct {
    Elf *elves[2];
    uint64_t biases[2];
} exporters;

static bool read_target(hd_python_reader *reader, uint64_t address, void *copy, size_t size)
{
    const hd_target *target = ((hd_target_python *)reader)->target;
    if (hd_target_read(target, address, copy, size))
        return true;
    /* A core file leaves out the pages that were never written, such as those of constants. */
    const hd_mapping *mapping = target->pid ? NULL : hd_target_mapping_at(target, address);
    g_autoptr(GMappedFile) file = mapping ? g_mapped_file_new(mapping->path, FALSE, NULL) : NULL;
    uint64_t offset = file ? mapping->offset + address - mapping->start : 0;
    if (!file || offset + size > g_mapped_file_get_length(file))
        return false;
    memcpy(copy, g_mapped_file_get_contents(file) + offset, size);
    return true;
}

static hd_address_range exported(Elf *elf, uint64_t bias, const char *name)
{
    GElf_Shdr header;
    hd_elf_symbols symbols = hd_elf_symbols_of(elf, hd_elf_section(elf, ".dynsym", &header));
    for (size_t i = 0; i < symbols.count; i++) {
        GElf_Sym symbol;
        if (g_strcmp0(hd_elf_symbol(&symbols, i, &symbol), name) == 0 &&
            symbol.st_shndx != SHN_UNDEF)
            return (hd_address_range){bias + symbol.st_value,
                                      bias + symbol.st_value + symbol.st_size};
    }
    return (hd_address_range){0};
}

static hd_address_range look_up(const char *name, void *context)
{
    const exporters *both = context;
    hd_address_range found = exported(both->elves[0], both->biases[0], name);
    return found.start ? found : exported(both->elves[1], both->biases[1], name);
}

/* False unless the module holds an interpreter that can be read. */
static bool describe(hd_target_python *python, hd_target_module *program, hd_target_module *module,
                     char **problem)
{
    g_autoptr(Elf) elf = hd_target_open_elf(python->target, module);
    if (!elf || !exported(elf, module->bias, HD_PYTHON_SYMBOL).start)
        return false;
    g_autoptr(Elf) executable = hd_target_open_elf(python->target, program);
    exporters both = {{executable, elf}, {program->bias, module->bias}};
    hd_python_support support = hd_python_describe(&python->reader, look_up, &both, &python->facts);
    python->facts.code = (hd_address_range){module->start, module->end};
    if (support != HD_PYTHON_READABLE && !*problem)
        *problem = g_strdup_printf("%s is %s" HD_PYTHON_UNREADABLE, hd_file_name(module->path),
                                   hd_python_support_words(support));
    return support == HD_PYTHON_READABLE;
}

hd_target_python *hd_target_python_new(hd_target *target, char **problem)
{
    hd_target_python *python = g_new(hd_target_python, 1);
    *python = (hd_target_python){.reader = {&python->facts, read_target},
                                 .target = target,
                                 .states = g_array_new(FALSE, FALSE, sizeof(thread_state))};
    /* An executable lies below its libraries. */
    hd_target_module *modules = (hd_target_module *)target->modules->data;
    bool found = false;
    for (guint i = 0; !found && i < target->modules->len; i++)
        found = (i == 0 || hd_classify_module(modules[i].path) == HD_CLASS_INTERPRETER) &&
                describe(python, modules, &modules[i], problem);
    for (hd_python_threads all = {0}; found && hd_python_next_thread(&python->reader, &all);) {
        thread_state added = {
            all.state, hd_python_word(&python->reader, all.state, python->facts.at.thread_id)};
        g_array_append_val(python->states, added);
    }
    if (!found)
        g_clear_pointer(&python, hd_target_python_free);
    return python;
}

void hd_target_python_free(hd_target_python *python)
{
    if (python)
        g_array_unref(python->states);
    g_free(python);
}

const hd_python *hd_target_python_facts(const hd_target_python *python)
{
    return &python->facts;
}

/* A pthread_t points just above its thread's stack. Only the first thread's lies below. */
static uint64_t handle_at(const hd_target_python *python, uint64_t sp, bool *is_first)
{
    uint64_t nearest = UINT64_MAX, oldest = 0;
    for (guint i = 0; i < python->states->len; i++) {
        oldest = g_array_index(python->states, thread_state, i).handle;
        nearest = oldest > sp ? MIN(nearest, oldest) : nearest;
    }
    *is_first = nearest == UINT64_MAX;
    /* A thread that runs no Python has no state, and its neighbour's handle is beyond its stack. */
    const hd_mapping *stack = hd_target_mapping_at(python->target, sp);
    if (!*is_first && stack && nearest >= stack->end)
        return 0;
    return *is_first ? oldest : nearest;
}

static bool append_frames(hd_python_reader *reader, uint64_t state, GArray *frames)
{
    for (uint32_t before = frames->len, capacity = before + 64, count;; capacity = count) {
        g_array_set_size(frames, capacity);
        count = before;
        if (!hd_python_read_stack(reader, state, (hd_python_frame *)frames->data, capacity, &count))
            return false;
        g_array_set_size(frames, count);
        if (count <= capacity)
            return true;
    }
}

static bool name_frames(hd_python_reader *reader, hd_python_stack *stack)
{
    for (guint i = 0; i < stack->frames->len; i++) {
        const hd_python_code *code = &g_array_index(stack->frames, hd_python_frame, i).code;
        char function[HD_PYTHON_NAME_BYTES], file[HD_PYTHON_FILE_BYTES];
        if (!hd_python_read_text(reader, code->name, function, sizeof function))
            return false;
        hd_python_read_text(reader, code->file, file, sizeof file);
        hd_python_names names = {g_strdup(function), g_strdup(file), hd_python_line(reader, code)};
        g_array_append_val(stack->names, names);
    }
    return stack->frames->len > 0;
}

static void clear_names(gpointer names)
{
    g_free(((hd_python_names *)names)->function);
    g_free(((hd_python_names *)names)->file);
}

hd_python_stack *hd_python_stack_read(hd_target_python *python, uint64_t sp)
{
    hd_python_stack *stack = g_new(hd_python_stack, 1);
    stack->frames = g_array_new(FALSE, FALSE, sizeof(hd_python_frame));
    stack->names = g_array_new(FALSE, FALSE, sizeof(hd_python_names));
    g_array_set_clear_func(stack->names, clear_names);
    uint64_t handle = handle_at(python, sp, &stack->is_of_first_thread);
    bool is_whole = true;
    for (guint i = 0; is_whole && i < python->states->len; i++) {
        const thread_state *each = &g_array_index(python->states, thread_state, i);
        if (each->handle == handle)
            is_whole = hd_python_word(&python->reader, each->state, python->facts.at.thread_id) ==
                           handle &&
                       append_frames(&python->reader, each->state, stack->frames);
    }
    if (!is_whole || !name_frames(&python->reader, stack))
        g_clear_pointer(&stack, hd_python_stack_free);
    return stack;
}

void hd_python_stack_free(hd_python_stack *stack)
{
    if (!stack)
        return;
    g_array_unref(stack->frames);
    g_array_unref(stack->names);
    g_free(stack);
}
