#include "host/attach/read/unwinder.h"

#include "host/attach/read/target_module.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

/* More than an overflowed stack of 8 MB can hold. */
#define MAX_FRAMES (1 << 20)
#define MAX_STEPS_BY_CODE 4
#define CODE_AROUND_PC ((uint64_t)16 << 10)

struct hd_unwinder {
    hd_target *target;
    Dwfl *dwfl;
    Elf *first_elf; /* tells libdw the processor */
    const hd_capture *capture;
    bool has_left_copy;
    hd_thread_registers registers; /* where libdw starts */
};

static int find_elf(G_GNUC_UNUSED Dwfl_Module *module, void **data, G_GNUC_UNUSED const char *name,
                    Dwarf_Addr start, G_GNUC_UNUSED char **path, Elf **elf)
{
    hd_target *target = *data;
    *elf = hd_target_open_elf(target, hd_target_module_at(target, start));
    return -1;
}

/* Unwind data is in the module itself, so no time goes into debug files. */
static int find_no_debug_file(G_GNUC_UNUSED Dwfl_Module *module, G_GNUC_UNUSED void **data,
                              G_GNUC_UNUSED const char *name, G_GNUC_UNUSED Dwarf_Addr start,
                              G_GNUC_UNUSED const char *path, G_GNUC_UNUSED const char *link,
                              G_GNUC_UNUSED GElf_Word checksum, G_GNUC_UNUSED char **found)
{
    return -1;
}

static pid_t next_thread(G_GNUC_UNUSED Dwfl *dwfl, void *unwinder, void **thread)
{
    *thread = *thread ? NULL : unwinder;
    return *thread != NULL;
}

static bool read_stack(uint64_t address, uint64_t *word, void *data)
{
    hd_unwinder *unwinder = data;
    const hd_capture *capture = unwinder->capture;
    uint64_t offset = address - capture->stack_start;
    bool is_in_copy = offset < capture->stack_size && capture->stack_size - offset >= sizeof *word;
    unwinder->has_left_copy |= !is_in_copy && address >= capture->stack_start;
    if (is_in_copy)
        memcpy(word, capture->stack + offset, sizeof *word);
    else if (capture->is_stale || !hd_target_read(unwinder->target, address, word, sizeof *word))
        return false;
    *word = hd_plain_word(*word); /* libdw would take a signed return address as it is */
    return true;
}

static bool read_word(G_GNUC_UNUSED Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *data)
{
    return read_stack(address, word, data);
}

static bool set_registers(Dwfl_Thread *thread, void *data)
{
    const hd_thread_registers *registers = &((hd_unwinder *)data)->registers;
    for (int i = 0; i < HD_THREAD_REGISTERS; i++) {
        if (registers->known >> i & 1)
            dwfl_thread_state_registers(thread, i, 1, &registers->values[i]);
    }
    dwfl_thread_state_register_pc(thread, registers->pc);
    return true;
}

hd_unwinder *hd_unwinder_new(hd_target *target)
{
    static const Dwfl_Callbacks files = {.find_elf = find_elf,
                                         .find_debuginfo = find_no_debug_file};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = next_thread,
                                                  .memory_read = read_word,
                                                  .set_initial_registers = set_registers};
    hd_unwinder *unwinder = g_new(hd_unwinder, 1);
    *unwinder = (hd_unwinder){.target = target, .dwfl = dwfl_begin(&files)};
    for (guint i = 0; i < target->modules->len; i++) {
        hd_target_module *module = &g_array_index(target->modules, hd_target_module, i);
        Dwfl_Module *reported =
            dwfl_report_module(unwinder->dwfl, module->path, module->start, module->end);
        void **data;
        if (dwfl_module_info(reported, &data, NULL, NULL, NULL, NULL, NULL, NULL))
            *data = target;
        if (!unwinder->first_elf)
            unwinder->first_elf = hd_target_open_elf(target, module);
    }
    dwfl_report_end(unwinder->dwfl, NULL, NULL);
    dwfl_attach_state(unwinder->dwfl, unwinder->first_elf, 1, &threads, unwinder);
    return unwinder;
}

void hd_unwinder_free(hd_unwinder *unwinder)
{
    dwfl_end(unwinder->dwfl);
    elf_end(unwinder->first_elf);
    g_free(unwinder);
}

static int add_frame(Dwfl_Frame *state, void *data)
{
    GArray *frames = data;
    Dwarf_Addr pc;
    bool interrupted;
    if (!dwfl_frame_pc(state, &pc, &interrupted))
        return DWARF_CB_ABORT;
    Dwarf_Word sp = 0;
    dwfl_frame_reg(state, hd_stack_pointer_number, &sp);
    g_array_append_vals(frames, &(hd_walked_frame){pc, !interrupted, sp}, 1);
    return frames->len < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static Dwarf_Frame *rules_at(hd_unwinder *unwinder, uint64_t address)
{
    Dwfl_Module *module = dwfl_addrmodule(unwinder->dwfl, address);
    Dwarf_Addr bias;
    Dwarf_CFI *cfi = module ? dwfl_module_eh_cfi(module, &bias) : NULL;
    Dwarf_Frame *rules;
    return cfi && dwarf_cfi_addrframe(cfi, address - bias, &rules) == 0 ? rules : NULL;
}

static bool step_by_code(hd_unwinder *unwinder, const hd_walked_frame *frame)
{
    const hd_mapping *mapping = hd_target_mapping_at(unwinder->target, frame->pc);
    g_autofree Dwarf_Frame *rules = rules_at(unwinder, hd_walked_address(frame));
    if (rules || !mapping)
        return false;
    uint64_t offset = MIN(frame->pc - mapping->start, CODE_AROUND_PC);
    g_autofree uint8_t *code = g_malloc(2 * CODE_AROUND_PC);
    size_t size =
        hd_target_read_some(unwinder->target, frame->pc - offset, code, 2 * CODE_AROUND_PC);
    return hd_step_by_code(code, size, offset, read_stack, unwinder, &unwinder->registers);
}

/* Takes the innermost frames that have no unwind data, and returns the one where libdw starts. */
static hd_walked_frame pass_bare_frames(hd_unwinder *unwinder, GArray *frames)
{
    hd_walked_frame frame = {unwinder->registers.pc, false, unwinder->registers.sp};
    while (frames->len < MAX_STEPS_BY_CODE && step_by_code(unwinder, &frame)) {
        g_array_append_val(frames, frame);
        frame = (hd_walked_frame){unwinder->registers.pc, true,
                                  unwinder->registers.values[hd_stack_pointer_number]};
    }
    unwinder->registers.pc = hd_walked_address(&frame);
    return frame;
}

/* libdw ends a walk in the same way when it merely lacks a register, so the rule is looked up. */
static bool is_first_frame(hd_unwinder *unwinder, const hd_walked_frame *frame)
{
    g_autofree Dwarf_Frame *rules = rules_at(unwinder, hd_walked_address(frame));
    if (!rules)
        return false;
    Dwarf_Op room[3], *operations;
    size_t count;
    return dwarf_frame_register(rules, dwarf_frame_info(rules, NULL, NULL, NULL), room, &operations,
                                &count) == 0 &&
           count == 0 && operations == room;
}

bool hd_unwinder_walk(hd_unwinder *unwinder, const hd_capture *capture, GArray *frames)
{
    unwinder->capture = capture;
    unwinder->has_left_copy = false;
    g_array_set_size(frames, 0);
    unwinder->registers = capture->registers;
    hd_walked_frame start = pass_bare_frames(unwinder, frames);
    guint passed = frames->len;
    dwfl_getthread_frames(unwinder->dwfl, 1, add_frame, frames);
    g_array_set_size(frames, MAX(frames->len, passed + 1));
    g_array_index(frames, hd_walked_frame, passed) = start;
    /* Where unwind data is missing libdw guesses, and a guess may lead out of all code. */
    while (frames->len > 1 &&
           !hd_target_module_at(unwinder->target,
                                g_array_index(frames, hd_walked_frame, frames->len - 1).pc))
        g_array_set_size(frames, frames->len - 1);
    return is_first_frame(unwinder, &g_array_index(frames, hd_walked_frame, frames->len - 1));
}

bool hd_unwinder_has_left_copy(const hd_unwinder *unwinder)
{
    return unwinder->has_left_copy;
}
