/* Signal-safe. */
#include "inject/threads/openblas/kernels.h"

#include "core/base/attributes.h"
#include "core/os/code.h"
#include "core/os/operation.h"
#include "core/unwind/module_table.h"

#include <string.h>

#define LONGEST_KERNEL ((uintptr_t)128 << 10)

static bool sets_stack_pointer(const hd_operation *step)
{
    return hd_operand_is_register(step->to, HD_REGISTER_SP);
}

/* Reads on from `kernel->to`, which puts the stack pointer back. */
static bool read_epilogue(hd_address_range code, hd_blas_kernel *kernel)
{
    hd_operation step = hd_code_operation(code, kernel->to);
    if (step.kind != HD_OPERATION_MOVE || step.right.kind != HD_OPERAND_REGISTER)
        return false;
    kernel->saved_in = step.right.base;
    for (;;) {
        step = hd_code_operation(code, step.next);
        if (step.kind == HD_OPERATION_RETURN)
            return true;
        if (step.kind == HD_OPERATION_POP && step.right.kind == HD_OPERAND_NONE)
            kernel->return_offset += (int64_t)sizeof(uintptr_t);
        else if (sets_stack_pointer(&step) && step.kind == HD_OPERATION_ADD &&
                 step.right.kind == HD_OPERAND_CONSTANT)
            kernel->return_offset += step.right.value;
        else if (sets_stack_pointer(&step) || step.kind >= HD_OPERATION_PUSH || !step.next)
            return false;
    }
}

static hd_blas_kernel *known_at(hd_blas_kernels *kernels, uintptr_t pc)
{
    for (hd_blas_kernel *each = kernels->known; each < kernels->known + HD_COUNT(kernels->known);
         each++) {
        if (pc >= each->from && pc <= each->to && each->generation == hd_modules_generation)
            return each;
    }
    return NULL;
}

/* Reading a kernel takes longer than many samples, so no part of one is read twice. */
static const hd_blas_kernel *kernel_at(hd_blas_kernels *kernels, hd_address_range code,
                                       uintptr_t pc)
{
    uintptr_t at = pc;
    hd_operation step;
    for (;; at = step.next) {
        hd_blas_kernel *known = known_at(kernels, at);
        if (known) {
            known->from = HD_MIN(known->from, pc);
            return known;
        }
        step = hd_code_operation(code, at);
        if (!step.next || step.kind == HD_OPERATION_RETURN || sets_stack_pointer(&step) ||
            at - pc > LONGEST_KERNEL)
            break;
    }
    hd_blas_kernel *added = &kernels->known[kernels->added++ % HD_COUNT(kernels->known)];
    *added = (hd_blas_kernel){.from = pc, .to = at, .generation = hd_modules_generation};
    added->has_epilogue = sets_stack_pointer(&step) && read_epilogue(code, added);
    return added;
}

/* The caller may be in another library, such as Debian's libblas. */
static bool follows_call(uintptr_t address)
{
    hd_module_hold hold;
    if (hd_module_hold_take(&hold, address - 1, false) != HD_HOLD_TAKEN)
        return false;
    hd_code_target call =
        hd_code_call_before(hd_loaded_image_code(hold.image, address - 1), address);
    hd_module_hold_release(&hold);
    return call.kind != HD_TARGET_NONE;
}

static bool find_return(const hd_blas_kernel *kernel, hd_stack_bounds stack,
                        hd_registers *registers)
{
    uintptr_t sp = hd_registers_sp(registers), slot, address;
    if (!kernel->has_epilogue || !hd_registers_get(registers, kernel->saved_in, &slot))
        return false;
    slot += (uintptr_t)kernel->return_offset;
    if (sp < stack.low ||
        !hd_address_range_holds((hd_address_range){sp, stack.high}, slot, sizeof address))
        return false;
    memcpy(&address, (const void *)slot, sizeof address);
    if (!follows_call(address))
        return false;
    hd_registers_from_blocked(registers, address - 1, slot + sizeof address);
    return true;
}

bool hd_blas_leave_kernel(hd_blas_kernels *kernels, hd_stack_bounds stack, hd_registers *registers)
{
    uintptr_t pc = hd_registers_pc(registers);
    hd_module_hold hold;
    if (HD_HAS_LINK_REGISTER || hd_module_hold_take(&hold, pc, true) != HD_HOLD_TAKEN)
        return false;
    const hd_blas_kernel *kernel = kernel_at(kernels, hd_loaded_image_code(hold.image, pc), pc);
    hd_module_hold_release(&hold);
    return find_return(kernel, stack, registers);
}
