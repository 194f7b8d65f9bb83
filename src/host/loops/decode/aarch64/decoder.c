/* Decodes aarch64 with Capstone. Its details of operands differ between releases and are thin for
 * SVE, so this reads the assembler's text, whose form the architecture fixes. */
#include "host/loops/decode/instruction.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#define INSTRUCTION_BYTES 4
#define OPERANDS_MAX 8
#define FRAME_POINTER 29
#define STACK_POINTER 31
#define SCRATCH_REGISTERS 0x4007ffffU /* x0 to x18, and x30 */
#define SCRATCH_VECTORS 0xffff00ffU

/* The operands, split at every comma, without their brackets and braces. */
typedef struct {
    const char *name;
    char *words[OPERANDS_MAX + 1];
    int count;
    int address, address_end; /* the words of the memory operand; both `count` if there is none */
    bool writes_back;
    char text[sizeof((cs_insn *)0)->op_str];
} parsed;

static void parse(const cs_insn *found, parsed *line)
{
    *line = (parsed){.name = found->mnemonic, .address = -1, .address_end = -1};
    g_strlcpy(line->text, found->op_str, sizeof line->text);
    char *rest = NULL;
    for (char *word = strtok_r(line->text, ",", &rest); word && line->count < OPERANDS_MAX;
         word = strtok_r(NULL, ",", &rest)) {
        word += strspn(word, " {");
        if (*word == '[')
            line->address = line->count, word++;
        if (line->address >= 0 && line->address_end < 0 && strchr(word, ']'))
            line->address_end = line->count + 1;
        line->writes_back |= strchr(word, '!') != NULL;
        line->words[line->count++] = word;
    }
    if (line->address < 0 || line->address_end < 0)
        line->address = line->address_end = line->count;
}

static bool starts_with_any(const char *name, const char *const *stems)
{
    while (*stems && !g_str_has_prefix(name, *stems))
        stems++;
    return *stems != NULL;
}

#define STARTS_WITH(name, ...) starts_with_any(name, (const char *const[]){__VA_ARGS__, NULL})
#define IS_ONE_OF(name, ...) g_strv_contains((const char *const[]){__VA_ARGS__, NULL}, name)

static uint8_t number_after(const char *word, const char *letters)
{
    return word && *word && strchr(letters, *word) && g_ascii_isdigit(word[1])
               ? (uint8_t)(strtoul(word + 1, NULL, 10) % 32)
               : HD_ABSENT;
}

static uint8_t general_number(const char *word)
{
    return word && g_str_has_prefix(word, "sp") ? STACK_POINTER : number_after(word, "xw");
}

static uint32_t bit_of(uint8_t number)
{
    return number == HD_ABSENT ? 0 : 1U << number;
}

static uint32_t vector_bit(const char *word)
{
    return bit_of(number_after(word, "bhsdqvz"));
}

static int64_t constant_in(const char *word)
{
    const char *mark = word ? strchr(word, '#') : NULL;
    return mark ? (int64_t)g_ascii_strtoull(mark + 1, NULL, 0) : 0;
}

/* For the letter of a scalar register, or that of a vector's elements. */
static unsigned bits_of_letter(char letter)
{
    const char *letters = "bhsdq", *found = letter ? strchr(letters, letter) : NULL;
    return found ? 8U << (found - letters) : letter == 'w' ? 32 : 64;
}

/* "v0.2d" has 128 bits of doubles. "d0" and "v0.d[1]" are scalars, and give 0. */
static uint16_t packed_bits(const char *word, uint8_t *element_bits)
{
    char *letter = strchr(word, '.');
    unsigned long lanes = letter ? strtoul(letter + 1, &letter, 10) : 0;
    *element_bits = (uint8_t)bits_of_letter(*(letter ? letter : word));
    return *word == 'z' ? 128 : lanes > 1 ? (uint16_t)(lanes * *element_bits) : 0;
}

static void read_flow(const parsed *line, hd_instruction *result)
{
    const char *name = line->name;
    if (STARTS_WITH(name, "b.", "cbz", "cbnz", "tbz", "tbnz"))
        result->flow = HD_FLOW_BRANCH;
    else if (strcmp(name, "b") == 0)
        result->flow = HD_FLOW_JUMP;
    else if (strcmp(name, "bl") == 0 || STARTS_WITH(name, "blr"))
        result->flow = HD_FLOW_CALL;
    else if (strcmp(name, "br") == 0 || STARTS_WITH(name, "bra"))
        result->flow = HD_FLOW_COMPUTED_JUMP;
    else if (STARTS_WITH(name, "ret") || IS_ONE_OF(name, "brk", "udf"))
        result->flow = HD_FLOW_END;
    if (result->flow == HD_FLOW_BRANCH || result->flow == HD_FLOW_JUMP)
        result->target = g_ascii_strtoull(
            line->words[line->count - 1] + (*line->words[line->count - 1] == '#'), NULL, 0);
}

static bool is_atomic(const char *name)
{
    return STARTS_WITH(name, "ldadd", "ldclr", "ldeor", "ldset", "swp", "cas");
}

static uint8_t accessed_bytes(const parsed *line)
{
    unsigned bytes = 0;
    char last = line->name[strlen(line->name) - 1];
    for (int i = 0; i < line->address; i++) {
        uint8_t element_bits;
        unsigned bits = packed_bits(line->words[i], &element_bits);
        if (general_number(line->words[i]) != HD_ABSENT && strchr("bhw", last))
            element_bits = (uint8_t)bits_of_letter(last);
        bytes += *line->words[i] == 'p' ? 0 : (bits ? bits : element_bits) / 8;
    }
    return (uint8_t)CLAMP(is_atomic(line->name) ? bytes / 2 : bytes, 1, 64);
}

static void read_access(const parsed *line, hd_instruction *result)
{
    if (line->address == line->count || STARTS_WITH(line->name, "prf"))
        return;
    const char *second =
        line->address + 1 < line->address_end ? line->words[line->address + 1] : "";
    const char *third = line->address + 2 < line->address_end ? line->words[line->address + 2] : "";
    uint8_t base = general_number(line->words[line->address]);
    result->access =
        (hd_access){.size = accessed_bytes(line),
                    .reads = !STARTS_WITH(line->name, "st"),
                    .writes = STARTS_WITH(line->name, "st") || is_atomic(line->name),
                    .is_obscure = base == HD_ABSENT || *line->words[0] == 'z',
                    .is_in_frame = (base == STACK_POINTER || base == FRAME_POINTER) &&
                                   line->address == 1 && general_number(second) == HD_ABSENT,
                    .base = base,
                    .index = general_number(second),
                    .shift = (uint8_t)(constant_in(third) & 7),
                    .offset = constant_in(second)};
    const char *after = line->words[line->address_end];
    if (!line->writes_back && !after)
        return;
    result->writes |= bit_of(base);
    result->step = (hd_step){.kind = HD_STEP_SUM,
                             .to = base,
                             .left = base,
                             .right = general_number(after),
                             .factor = 1,
                             .constant = constant_in(after ? after : second)};
}

/* How many of the leading operands are results. */
static int count_results(const parsed *line, const hd_instruction *result)
{
    if (result->flow != HD_FLOW_ON ||
        STARTS_WITH(line->name, "cmp", "cmn", "tst", "ccm", "fcmp", "fccmp", "prf"))
        return 0;
    if (STARTS_WITH(line->name, "st"))
        return STARTS_WITH(line->name, "stx", "stlx");
    return result->access.size ? line->address : 1;
}

static void read_registers(const parsed *line, hd_instruction *result)
{
    int results = count_results(line, result);
    bool accumulates =
        STARTS_WITH(line->name, "fmla", "fmls", "mla", "mls", "movk", "ins", "bs", "bi");
    for (int i = 0; i < line->count; i++) {
        uint32_t general = bit_of(general_number(line->words[i])),
                 vector = vector_bit(line->words[i]);
        bool is_read = i >= results || accumulates;
        result->writes |= i < results ? general : 0;
        result->vector_writes |= i < results ? vector : 0;
        result->reads |= is_read ? general : 0;
        result->vector_reads |= is_read ? vector : 0;
        /* The addend of a fused multiply-add is its first operand, or its fourth. */
        if (i > 0 && !(i == 3 && !accumulates && *line->words[0] != 'z') &&
            STARTS_WITH(line->name, "fmul", "fmad", "fms", "fml", "fn", "fdiv", "fsqrt"))
            result->factors |= vector;
    }
}

static void read_work(const parsed *line, hd_instruction *result)
{
    const char *name = line->name, *first = line->words[0];
    uint8_t element_bits = 0;
    if (line->count == 0)
        return;
    /* A comparison of SVE puts its result in a predicate. */
    uint16_t bits =
        packed_bits(*first == 'p' && line->count > 2 ? line->words[2] : first, &element_bits);
    bool is_float = STARTS_WITH(name, "fadd", "fsub", "fmul", "fmad", "fms", "fml", "fnm", "fdiv",
                                "fsqrt", "fmin", "fmax", "fabd", "fcm", "frint", "frecp", "frsqrt");
    if (STARTS_WITH(name, "fdiv", "fsqrt", "sdiv", "udiv"))
        result->work = HD_WORK_DIVISION;
    else if (is_float ||
             STARTS_WITH(name, "add", "sub", "neg", "mul", "madd", "msub", "mla", "mls", "and",
                         "orr", "eor", "lsl", "lsr", "asr", "shl", "smin", "smax", "umin", "umax",
                         "smul", "umul", "smla", "umla", "sadd", "uadd", "abs"))
        result->work = HD_WORK_ARITHMETIC;
    result->float_bits = is_float ? element_bits : 0;
    if (result->work)
        result->vector_bits = bits;
    else if (result->access.writes && (bits || *first == 'q'))
        result->vector_bits = bits ? bits : 128;
    result->is_scalable = result->vector_bits && strchr("zp", *first);
    result->is_baseline = !result->is_scalable;
}

static hd_step step_of(const parsed *line)
{
    const char *name = line->name;
    bool compares = strcmp(name, "cmp") == 0;
    bool moves = IS_ONE_OF(name, "mov", "sxtw", "lsl");
    int second = compares || moves ? 1 : 2;
    if (line->count <= second || general_number(line->words[0]) == HD_ABSENT)
        return (hd_step){0};
    const char *right = line->words[second], *modifier = line->words[second + 1];
    hd_step step = {.kind = strcmp(name, "mul") == 0 ? HD_STEP_PRODUCT : HD_STEP_SUM,
                    .to = compares ? HD_ABSENT : general_number(line->words[0]),
                    .left = moves ? HD_ABSENT : general_number(line->words[second - 1]),
                    .right = general_number(right),
                    .is_narrow = *line->words[0] == 'w',
                    .widens =
                        strcmp(name, "sxtw") == 0 || (modifier && STARTS_WITH(modifier, "sxtw")),
                    .factor = (int64_t)1 << (constant_in(modifier) & 31)};
    step.constant = (int64_t)((uint64_t)constant_in(right) * (uint64_t)step.factor);
    if (compares || IS_ONE_OF(name, "sub", "subs"))
        step.factor = -step.factor, step.constant = (int64_t)(0 - (uint64_t)step.constant);
    bool is_known = (compares || moves || IS_ONE_OF(name, "add", "adds", "sub", "subs", "mul")) &&
                    (step.right != HD_ABSENT || *right == '#') &&
                    (!modifier || STARTS_WITH(modifier, "lsl", "sxtw", "#"));
    return is_known ? step : (hd_step){0};
}

static hd_instruction convert(const cs_insn *found)
{
    hd_instruction result = {.address = found->address, .length = INSTRUCTION_BYTES};
    parsed line;
    parse(found, &line);
    read_flow(&line, &result);
    read_access(&line, &result);
    read_registers(&line, &result);
    read_work(&line, &result);
    if (!result.access.size)
        result.step = step_of(&line);
    if (strcmp(line.name, "nop") == 0)
        result.work = HD_WORK_PADDING;
    result.sets_flags =
        result.flow == HD_FLOW_CALL || STARTS_WITH(line.name, "cmp", "cmn", "tst", "ccm", "fcmp",
                                                   "fccmp", "adds", "subs", "ands", "while");
    result.makes_frame = result.writes & 1U << STACK_POINTER;
    if (result.flow == HD_FLOW_CALL) {
        result.writes = SCRATCH_REGISTERS;
        result.vector_writes = SCRATCH_VECTORS;
    }
    return result;
}

/* Returns how many it has found before the first that is none. Free them with cs_free. */
static size_t disassemble(const hd_machine_code *code, uint64_t address, size_t most,
                          cs_insn **found)
{
    csh handle;
    if (code->machine != EM_AARCH64 || cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &handle) != CS_ERR_OK)
        return 0;
    size_t offset = address - code->start;
    size_t count =
        cs_disasm(handle, code->bytes + offset, code->size - offset, address, most, found);
    cs_close(&handle);
    return count;
}

GArray *hd_decode(const hd_machine_code *code)
{
    cs_insn *found = NULL;
    size_t count = disassemble(code, code->start, 0, &found);
    GArray *instructions = count * INSTRUCTION_BYTES == code->size
                               ? g_array_new(FALSE, FALSE, sizeof(hd_instruction))
                               : NULL;
    for (size_t i = 0; instructions && i < count; i++) {
        hd_instruction instruction = convert(&found[i]);
        g_array_append_val(instructions, instruction);
    }
    if (count)
        cs_free(found, count);
    return instructions;
}

char *hd_instruction_text(const hd_machine_code *code, uint64_t address)
{
    cs_insn *found = NULL;
    if (!disassemble(code, address, 1, &found))
        return g_strdup("");
    char *text = g_strchomp(g_strjoin(" ", found->mnemonic, found->op_str, NULL));
    cs_free(found, 1);
    return text;
}
