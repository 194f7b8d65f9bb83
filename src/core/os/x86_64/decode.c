#include "core/os/x86_64/decode.h"

#include "core/base/attributes.h"
#include "core/base/cursor.h"

#define LENGTH_MAX 15

/* What follows each opcode, 16 to a row:
 *   . nothing     m ModRM        b 1 byte     B ModRM and 1 byte   w 2 bytes    e 3 bytes
 *   d 4 bytes     z 2 or 4       Z ModRM and 2 or 4    v 2, 4 or 8    a an address
 *   t, T ModRM, and for `test` as B, Z       p a prefix     x invalid, or handled elsewhere */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzpxmmmmbzpx"
                                     "mmmmbzpxmmmmbzpx"
                                     "pppppppppppppppp"
                                     "................"
                                     "xxxmppppzZbB...."
                                     "bbbbbbbbbbbbbbbb"
                                     "BZxBmmmmmmmmmmmm"
                                     "..........x....."
                                     "aaaa....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZe.w..bx."
                                     "mmmmxxx.mmmmmmmm"
                                     "bbbbbbbbddxb...."
                                     "p.pp..tT......mm";
static const char two_byte_forms[] = "mmmmx.....x.xm.B"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmxxxxmmmmmmmm"
                                     "......x.xxxxxxxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.mmmmmmmm"
                                     "dddddddddddddddd"
                                     "mmmmmmmmmmmmmmmm"
                                     "...mBmxx...mBmmm"
                                     "mmmmmmmmmmBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm";

static void read_opcode(hd_cursor *bytes, hd_x86_fields *found)
{
    uint8_t byte = hd_cursor_byte(bytes);
    for (; one_byte_forms[byte] == 'p'; byte = hd_cursor_byte(bytes)) {
        found->rex = (byte & 0xf0) == 0x40 ? byte : 0;
        found->short_operand |= byte == 0x66;
        found->short_address |= byte == 0x67;
        found->is_thread_local |= byte == 0x64 || byte == 0x65;
        found->is_locked |= byte == 0xf0;
        found->repeats |= byte == 0xf3;
    }
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) { /* VEX and EVEX */
        uint8_t first = hd_cursor_byte(bytes);
        found->is_vector = true;
        found->map = byte == 0xc5 ? HD_X86_MAP_0F : first & 7;
        hd_cursor_take(bytes, byte == 0xc5 ? 0 : byte == 0xc4 ? 1 : 2);
        byte = hd_cursor_byte(bytes);
    } else if (byte == 0x0f) {
        byte = hd_cursor_byte(bytes);
        found->map = byte == 0x38   ? HD_X86_MAP_0F38
                     : byte == 0x3a ? HD_X86_MAP_0F3A
                                    : HD_X86_MAP_0F;
        if (found->map != HD_X86_MAP_0F)
            byte = hd_cursor_byte(bytes);
    }
    found->opcode = byte;
}

static char form_of(const hd_x86_fields *found)
{
    if (found->map == HD_X86_MAP_ONE_BYTE)
        return found->is_vector ? 'x' : one_byte_forms[found->opcode];
    if (found->map == HD_X86_MAP_0F)
        return two_byte_forms[found->opcode];
    return found->map == HD_X86_MAP_0F3A ? 'B' : 'm';
}

static void read_operands(hd_cursor *bytes, hd_x86_fields *found)
{
    uint8_t modrm = hd_cursor_byte(bytes), mode = modrm >> 6, low = modrm & 7;
    uint8_t high = found->rex & HD_X86_REX_B ? 8 : 0;
    found->reg = (modrm >> 3 & 7) | (found->rex & HD_X86_REX_R ? 8 : 0);
    if (mode == 3) {
        found->direct = low | high;
        return;
    }
    bool has_sib = low == HD_X86_RSP, has_index = false;
    if (has_sib) {
        uint8_t sib = hd_cursor_byte(bytes);
        has_index = (sib >> 3 & 7) != HD_X86_RSP || (found->rex & HD_X86_REX_X);
        if (has_index)
            found->index = (sib >> 3 & 7) | (found->rex & HD_X86_REX_X ? 8 : 0);
        found->shift = sib >> 6;
        low = sib & 7;
    }
    bool has_base = mode != 0 || low != HD_X86_RBP;
    if (has_base)
        found->address_base = low | high;
    if (has_base && !has_index)
        found->base = low | high;
    else if (!has_sib)
        found->base = HD_X86_BASE_RIP;
    found->displacement = hd_cursor_signed(bytes, mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0);
}

static unsigned immediate_size(const hd_x86_fields *found, char form)
{
    unsigned full = found->short_operand && !(found->rex & HD_X86_REX_W) ? 2 : 4;
    bool is_test = (found->reg & 7) < 2;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
        return 4;
    case 'z':
    case 'Z':
        return full;
    case 'v':
        return found->rex & HD_X86_REX_W ? 8 : full;
    case 'a':
        return found->short_address ? 4 : 8;
    case 't':
        return is_test ? 1 : 0;
    case 'T':
        return is_test ? full : 0;
    default:
        return 0;
    }
}

static hd_x86_instruction effect(hd_x86_kind kind, uint8_t reg, int64_t value)
{
    return (hd_x86_instruction){.kind = kind, .reg = reg, .value = value};
}

static hd_x86_instruction plain(hd_x86_kind kind, int64_t value)
{
    return effect(kind, HD_X86_NO_REGISTER, value);
}

/* to = from + offset */
static hd_x86_instruction assignment(uint8_t to, uint8_t from, int64_t offset)
{
    if (to == HD_X86_RSP && from == HD_X86_RSP)
        return plain(HD_X86_ADD_TO_SP, offset);
    if (to == HD_X86_RSP)
        return plain(from == HD_X86_RBP ? HD_X86_SP_FROM_FP : HD_X86_SET_SP, offset);
    return plain(to == HD_X86_RBP && from == HD_X86_RSP ? HD_X86_FP_FROM_SP : HD_X86_OTHER, offset);
}

static hd_x86_instruction classify_arithmetic(const hd_x86_fields *found)
{
    enum {
        ADD = 0,
        SUB = 5,
        CMP = 7
    };
    uint8_t opcode = found->opcode, operation = found->reg & 7;
    if (opcode == 0x89 && found->base == HD_X86_RSP)
        return effect(HD_X86_STORE, found->reg, found->displacement);
    if (opcode == 0x8b && found->base == HD_X86_RSP && found->reg != HD_X86_RSP)
        return effect(HD_X86_LOAD, found->reg, found->displacement);
    if (opcode == 0x89)
        return assignment(found->direct, found->reg, 0);
    if (opcode == 0x8b)
        return assignment(found->reg, found->direct, 0);
    if (opcode == 0x8d)
        return assignment(found->reg, found->base, found->displacement);
    if ((opcode == 0x81 || opcode == 0x83) && (operation == ADD || operation == SUB))
        return assignment(found->direct, found->direct,
                          operation == ADD ? found->immediate : -found->immediate);

    uint8_t written = HD_X86_NO_REGISTER;
    if (((opcode == 0x81 || opcode == 0x83) && operation != CMP) ||
        (opcode < 0x38 && (opcode & 7) == 1))
        written = found->direct;
    else if (opcode < 0x38 && (opcode & 7) == 3)
        written = found->reg;
    else if (opcode == 0x87) /* xchg */
        written = found->reg == HD_X86_RSP ? found->reg : found->direct;
    return assignment(written, HD_X86_NO_REGISTER, 0);
}

static hd_x86_instruction classify_indirect(const hd_x86_fields *found, int64_t next)
{
    enum {
        CALL = 2,
        JUMP = 4,
        PUSH = 6
    };
    bool by_slot = found->base == HD_X86_BASE_RIP;
    switch (found->reg & 7) {
    case CALL:
        return plain(by_slot ? HD_X86_CALL_BY_SLOT : HD_X86_CALL_COMPUTED,
                     next + found->displacement);
    case JUMP:
        return plain(by_slot ? HD_X86_JUMP_BY_SLOT : HD_X86_JUMP_COMPUTED,
                     next + found->displacement);
    case PUSH:
        return plain(HD_X86_PUSH, 0);
    default:
        return plain(HD_X86_OTHER, 0);
    }
}

static hd_x86_instruction classify(const hd_x86_fields *found, int64_t next)
{
    uint8_t opcode = found->opcode;
    if (found->is_vector || found->map > HD_X86_MAP_0F)
        return plain(HD_X86_OTHER, 0);
    if (found->map == HD_X86_MAP_0F ? (opcode & 0xf0) == 0x80
                                    : (opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0)
        return plain(HD_X86_BRANCH, next + found->immediate);
    if (found->map == HD_X86_MAP_0F)
        return plain(opcode == 0x0b ? HD_X86_INVALID : HD_X86_OTHER, 0);
    if ((opcode & 0xf0) == 0x50)
        return effect(opcode & 8 ? HD_X86_POP : HD_X86_PUSH,
                      (opcode & 7) | (found->rex & HD_X86_REX_B ? 8 : 0), 0);
    switch (opcode) {
    case 0x68:
    case 0x6a:
    case 0x9c:
        return plain(HD_X86_PUSH, 0);
    case 0x8f:
    case 0x9d:
        return plain(HD_X86_POP, 0);
    case 0xc3:
        return plain(HD_X86_RETURN, 0);
    case 0xc9:
        return plain(HD_X86_LEAVE, 0);
    case 0xc2: /* returns of other kinds, enter, int3 and hlt */
    case 0xc8:
    case 0xca:
    case 0xcb:
    case 0xcc:
    case 0xcf:
    case 0xf4:
        return plain(HD_X86_INVALID, 0);
    case 0xe8:
        return plain(HD_X86_CALL, next + found->immediate);
    case 0xe9:
    case 0xeb:
        return plain(HD_X86_JUMP, next + found->immediate);
    case 0xff:
        return classify_indirect(found, next);
    default:
        return found->rex & HD_X86_REX_W ? classify_arithmetic(found) : plain(HD_X86_OTHER, 0);
    }
}

bool hd_x86_read_fields(hd_address_range code, uintptr_t address, hd_x86_fields *found)
{
    if (!hd_address_range_holds(code, address, 1))
        return false;
    hd_cursor bytes = hd_cursor_over((const void *)address, HD_MIN(code.end - address, LENGTH_MAX));
    *found = (hd_x86_fields){.direct = HD_X86_NO_REGISTER,
                             .base = HD_X86_NO_REGISTER,
                             .address_base = HD_X86_NO_REGISTER,
                             .index = HD_X86_NO_REGISTER};
    read_opcode(&bytes, found);
    char form = form_of(found);
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't' || form == 'T')
        read_operands(&bytes, found);
    found->immediate = hd_cursor_signed(&bytes, immediate_size(found, form));
    found->next = (uintptr_t)bytes.at;
    return !bytes.failed && form != 'x';
}

hd_x86_instruction hd_x86_decode(hd_address_range code, uintptr_t address)
{
    hd_x86_fields found;
    if (!hd_x86_read_fields(code, address, &found))
        return plain(HD_X86_INVALID, 0);
    hd_x86_instruction instruction = classify(&found, (int64_t)found.next);
    instruction.length = (uint8_t)(found.next - address);
    return instruction;
}
