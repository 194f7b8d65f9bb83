/* Decodes x86-64 with Zydis. */
#include "host/loops/decode/instruction.h"

#include <Zydis/Zydis.h>
#include <elf.h>
#include <string.h>

#define RBP 6
#define RSP 7
/* rax, rdx, rcx, rsi, rdi and r8 to r11 */
#define SCRATCH_REGISTERS 0x0f37U

typedef struct {
    ZydisDecodedInstruction whole;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} decoded;

static bool decode_at(const hd_machine_code *code, size_t offset, decoded *found)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code->bytes + offset, code->size - offset,
                                               &found->whole, found->operands));
}

static uint8_t general_number(ZydisRegister named)
{
    static const uint8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, named);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? numbers[whole - ZYDIS_REGISTER_RAX]
               : HD_ABSENT;
}

static uint32_t general_bit(ZydisRegister named)
{
    uint8_t number = general_number(named);
    return number == HD_ABSENT ? 0 : 1U << number;
}

static uint32_t vector_bit(const ZydisDecodedOperand *operand)
{
    ZydisRegisterClass kind = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
                                  ? ZydisRegisterGetClass(operand->reg.value)
                                  : ZYDIS_REGCLASS_INVALID;
    return kind == ZYDIS_REGCLASS_XMM || kind == ZYDIS_REGCLASS_YMM || kind == ZYDIS_REGCLASS_ZMM
               ? 1U << ZydisRegisterGetId(operand->reg.value)
               : 0;
}

static bool starts_with_any(const char *name, const char *const *stems)
{
    while (*stems && !g_str_has_prefix(name, *stems))
        stems++;
    return *stems != NULL;
}

#define STARTS_WITH(name, ...) starts_with_any(name, (const char *const[]){__VA_ARGS__, NULL})

static void read_flow(const decoded *found, hd_instruction *result)
{
    const ZydisDecodedOperand *first = found->operands;
    bool is_direct = first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && first->imm.is_relative;
    if (is_direct)
        result->target = result->address + result->length + (uint64_t)first->imm.value.s;
    ZydisMnemonic name = found->whole.mnemonic;
    if (found->whole.meta.category == ZYDIS_CATEGORY_CALL)
        result->flow = HD_FLOW_CALL;
    else if (found->whole.meta.category == ZYDIS_CATEGORY_COND_BR && is_direct)
        result->flow = HD_FLOW_BRANCH;
    else if (name == ZYDIS_MNEMONIC_JMP && is_direct)
        result->flow = HD_FLOW_JUMP;
    else if (name == ZYDIS_MNEMONIC_JMP)
        result->flow =
            first->type == ZYDIS_OPERAND_TYPE_MEMORY && first->mem.base == ZYDIS_REGISTER_RIP
                ? HD_FLOW_END
                : HD_FLOW_COMPUTED_JUMP;
    else if (name == ZYDIS_MNEMONIC_RET || name == ZYDIS_MNEMONIC_UD2 ||
             name == ZYDIS_MNEMONIC_INT3 || name == ZYDIS_MNEMONIC_HLT)
        result->flow = HD_FLOW_END;
}

static hd_access access_of(const decoded *found, const ZydisDecodedOperand *operand, uint64_t next)
{
    bool is_relative = operand->mem.base == ZYDIS_REGISTER_RIP;
    return (hd_access){
        .size = (uint8_t)CLAMP(operand->size / 8, 1, 64),
        .reads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
        .writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
        .is_obscure = operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB ||
                      operand->mem.segment == ZYDIS_REGISTER_FS ||
                      operand->mem.segment == ZYDIS_REGISTER_GS || found->whole.address_width != 64,
        .is_in_image = is_relative,
        .is_in_frame = operand->mem.base == ZYDIS_REGISTER_RBP && !operand->mem.index,
        .base = general_number(operand->mem.base),
        .index = general_number(operand->mem.index),
        .shift = operand->mem.scale ? (uint8_t)__builtin_ctz(operand->mem.scale) : 0,
        .offset = operand->mem.disp.value + (is_relative ? (int64_t)next : 0)};
}

static void read_operands(const decoded *found, hd_instruction *result)
{
    for (const ZydisDecodedOperand *operand = found->operands;
         operand < found->operands + found->whole.operand_count; operand++) {
        bool reads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
        bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            result->reads |= reads ? general_bit(operand->reg.value) : 0;
            result->writes |= writes ? general_bit(operand->reg.value) : 0;
            result->vector_reads |= reads ? vector_bit(operand) : 0;
            result->vector_writes |= writes ? vector_bit(operand) : 0;
            result->sets_flags |=
                writes && ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_FLAGS;
        }
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        result->reads |= general_bit(operand->mem.base) | general_bit(operand->mem.index);
        if (operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN &&
            operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
            found->whole.meta.category != ZYDIS_CATEGORY_PREFETCH)
            result->access = access_of(found, operand, result->address + result->length);
    }
}

/* The visible operands, less any mask of AVX-512. Returns how many there are. */
static int values_of(const decoded *found, const ZydisDecodedOperand **values)
{
    int count = 0;
    for (int i = 0; i < found->whole.operand_count_visible; i++) {
        if (found->operands[i].encoding != ZYDIS_OPERAND_ENCODING_MASK)
            values[count++] = &found->operands[i];
    }
    return count;
}

/* The digits in the name of a fused multiply-add give the two factors, and then the addend. */
static uint32_t factors_of(const decoded *found, const char *name, const hd_instruction *result)
{
    const ZydisDecodedOperand *values[ZYDIS_MAX_OPERAND_COUNT];
    const char *digits = strpbrk(name, "123");
    if (*name == 'f' && digits && values_of(found, values) >= 3 && strspn(digits, "123") == 3)
        return vector_bit(values[digits[0] - '1']) | vector_bit(values[digits[1] - '1']);
    return STARTS_WITH(name, "add", "sub", "hadd", "hsub", "min", "max") ? 0 : result->vector_reads;
}

static uint16_t widest_vector(const decoded *found)
{
    uint16_t bits = 0;
    for (int i = 0; i < found->whole.operand_count_visible; i++) {
        if (vector_bit(&found->operands[i]))
            bits = MAX(bits, ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64,
                                                   found->operands[i].reg.value));
    }
    return bits;
}

/* Zydis gives `vaddsd` whole registers as operands, so only the name tells scalar from packed. */
static void read_vector_work(const decoded *found, const char *name, hd_instruction *result)
{
    const char *type = name + strlen(name) - 2;
    if (STARTS_WITH(name, "add", "sub", "mul", "div", "sqrt", "rsqrt", "rcp", "min", "max", "fm",
                    "fnm", "hadd", "hsub", "dp", "round", "rndscale", "scalef", "cmp", "comi",
                    "ucomi")) {
        result->work = STARTS_WITH(name, "div", "sqrt") ? HD_WORK_DIVISION : HD_WORK_ARITHMETIC;
        result->float_bits = type[1] == 'd' ? 64 : type[1] == 's' ? 32 : 16;
        result->vector_bits = type[0] == 'p' ? widest_vector(found) : 0;
        result->factors = factors_of(found, name, result);
    } else if (STARTS_WITH(name, "padd", "psub", "pmul", "pmadd", "pmin", "pmax", "pavg", "pabs",
                           "psad", "pcmp", "pdp", "pand", "por", "pxor", "pternlog")) {
        result->work = HD_WORK_ARITHMETIC;
        result->vector_bits = widest_vector(found);
    } else if (result->access.writes && result->access.size >= 16) {
        result->vector_bits = widest_vector(found);
    }
}

/* A register that is set to all zeroes or all ones from itself is not read. */
static bool makes_constant(const decoded *found, const char *name)
{
    const ZydisDecodedOperand *values[ZYDIS_MAX_OPERAND_COUNT];
    int count = values_of(found, values);
    return count >= 2 && values[count - 1]->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           values[count - 2]->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           values[count - 1]->reg.value == values[count - 2]->reg.value &&
           STARTS_WITH(name, "xor", "pxor", "pcmpeq");
}

static void read_work(const decoded *found, hd_instruction *result)
{
    const char *name = ZydisMnemonicGetString(found->whole.mnemonic);
    name += *name == 'v';
    if (makes_constant(found, name)) {
        result->reads = result->vector_reads = 0;
    } else if (result->vector_reads | result->vector_writes) {
        read_vector_work(found, name, result);
    } else if (found->whole.meta.category == ZYDIS_CATEGORY_X87_ALU) {
        bool divides = STARTS_WITH(name, "fdiv", "fidiv", "fsqrt", "fprem");
        if (divides || STARTS_WITH(name, "fadd", "fsub", "fmul", "fiadd", "fisub", "fimul")) {
            result->work = divides ? HD_WORK_DIVISION : HD_WORK_ARITHMETIC;
            result->float_bits = 80;
        }
    } else if (STARTS_WITH(name, "div", "idiv")) {
        result->work = HD_WORK_DIVISION;
    } else if (STARTS_WITH(name, "add", "adc", "sub", "sbb", "inc", "dec", "neg", "mul", "imul",
                           "and", "or", "xor", "not", "sh", "sa", "ro", "lea", "xadd", "popcnt")) {
        result->work =
            found->whole.mnemonic == ZYDIS_MNEMONIC_LEAVE ? HD_WORK_OTHER : HD_WORK_ARITHMETIC;
    }
}

static hd_step step_of_address(const ZydisDecodedOperand *operand, hd_step step)
{
    step.left = general_number(operand->mem.base);
    step.right = general_number(operand->mem.index);
    step.factor = operand->mem.scale;
    step.constant = operand->mem.disp.value;
    return operand->mem.base == ZYDIS_REGISTER_RIP ? (hd_step){0} : step;
}

/* `step` comes as the sum of the first operand and the second. */
static hd_step step_of_product(const decoded *found, hd_step step)
{
    if (found->whole.operand_count_visible == 2 && step.right != HD_ABSENT)
        step.kind = HD_STEP_PRODUCT;
    else if (found->whole.operand_count_visible == 3)
        step.left = HD_ABSENT, step.factor = found->operands[2].imm.value.s;
    else
        step.kind = HD_STEP_NONE;
    return step;
}

static hd_step step_of(const decoded *found, const hd_instruction *result)
{
    const ZydisDecodedOperand *first = found->operands, *second = first + 1;
    ZydisMnemonic name = found->whole.mnemonic;
    if (found->whole.operand_count == 0 || result->access.size ||
        first->type != ZYDIS_OPERAND_TYPE_REGISTER || first->size < 32 ||
        general_number(first->reg.value) == HD_ABSENT)
        return (hd_step){0};
    bool has_register = second->type == ZYDIS_OPERAND_TYPE_REGISTER;
    hd_step step = {.kind = HD_STEP_SUM,
                    .to = general_number(first->reg.value),
                    .left = general_number(first->reg.value),
                    .right = has_register ? general_number(second->reg.value) : HD_ABSENT,
                    .is_narrow = first->size == 32,
                    .factor = 1,
                    .constant =
                        second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? second->imm.value.s : 0};
    switch (name) {
    case ZYDIS_MNEMONIC_ADD:
        return step;
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_SUB:
        step.to = name == ZYDIS_MNEMONIC_CMP ? HD_ABSENT : step.to;
        step.factor = -1;
        step.constant = -step.constant;
        return step;
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        step.constant = name == ZYDIS_MNEMONIC_INC ? 1 : -1;
        return step;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        step.left = HD_ABSENT;
        step.widens = name != ZYDIS_MNEMONIC_MOV;
        return has_register && step.right == HD_ABSENT ? (hd_step){0} : step;
    case ZYDIS_MNEMONIC_SHL:
        step.right = step.left;
        step.left = HD_ABSENT;
        step.factor = (int64_t)1 << (step.constant & 31);
        step.constant = 0;
        return has_register ? (hd_step){0} : step;
    case ZYDIS_MNEMONIC_LEA:
        return step_of_address(second, step);
    case ZYDIS_MNEMONIC_IMUL:
        return step_of_product(found, step);
    default:
        return (hd_step){0};
    }
}

static hd_instruction convert(const decoded *found, uint64_t address)
{
    hd_instruction result = {.address = address, .length = found->whole.length};
    if (found->whole.mnemonic == ZYDIS_MNEMONIC_NOP) {
        result.work = HD_WORK_PADDING;
        result.aligns = result.length > 1;
        return result;
    }
    read_flow(found, &result);
    read_operands(found, &result);
    read_work(found, &result);
    result.step = step_of(found, &result);
    result.is_baseline = found->whole.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    result.makes_frame = found->whole.mnemonic == ZYDIS_MNEMONIC_MOV && result.step.kind &&
                         result.step.to == RBP && result.step.right == RSP;
    if (result.flow == HD_FLOW_CALL) {
        result.writes = SCRATCH_REGISTERS;
        result.vector_writes = UINT32_MAX;
        result.sets_flags = true;
    }
    return result;
}

GArray *hd_decode(const hd_machine_code *code)
{
    if (code->machine != EM_X86_64)
        return NULL;
    g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(hd_instruction));
    decoded found;
    for (size_t offset = 0; offset < code->size; offset += found.whole.length) {
        if (!decode_at(code, offset, &found))
            return NULL;
        hd_instruction instruction = convert(&found, code->start + offset);
        g_array_append_val(instructions, instruction);
    }
    return g_steal_pointer(&instructions);
}

char *hd_instruction_text(const hd_machine_code *code, uint64_t address)
{
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              ZYDIS_PADDING_DISABLED);
    decoded found;
    char text[256] = "";
    if (decode_at(code, address - code->start, &found))
        ZydisFormatterFormatInstruction(&formatter, &found.whole, found.operands,
                                        found.whole.operand_count_visible, text, sizeof text,
                                        address, NULL);
    return g_strdup(text);
}
