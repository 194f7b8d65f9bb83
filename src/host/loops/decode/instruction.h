/* An instruction, as far as judging a loop needs it, in one form for all processors. General
 * registers have DWARF's numbers, and a mask has a bit for each. */
#pragma once

#include "host/symbols/location.h"

#include <glib.h>

#define HD_GENERAL_REGISTERS 32
#define HD_ABSENT 0xff /* in place of a register */

typedef enum {
    HD_FLOW_ON,
    HD_FLOW_CALL,
    HD_FLOW_BRANCH, /* these two go to `target` */
    HD_FLOW_JUMP,
    HD_FLOW_COMPUTED_JUMP,
    HD_FLOW_END, /* a return or a trap */
} hd_flow;

typedef enum {
    HD_WORK_OTHER,
    HD_WORK_PADDING,
    HD_WORK_ARITHMETIC,
    HD_WORK_DIVISION, /* or a square root */
} hd_work;

/* base + (index << shift) + offset */
typedef struct {
    uint8_t size; /* in bytes; 0 if the instruction does not touch memory */
    bool reads, writes;
    bool is_obscure;  /* The fields below do not give the address, as in a gather. */
    bool is_in_image; /* The offset is an address as the file numbers them. */
    bool is_in_frame; /* It is where unoptimised code would keep a variable. */
    uint8_t base, index, shift;
    int64_t offset;
} hd_access;

/* The integer arithmetic that makes addresses. */
typedef struct {
    enum {
        HD_STEP_NONE,
        HD_STEP_SUM,     /* to = left + right * factor + constant */
        HD_STEP_PRODUCT, /* to = left * right */
    } kind;
    uint8_t to, left, right; /* a comparison has no `to` */
    bool is_narrow;          /* the result has 32 bits */
    bool widens;             /* `right` is a signed number of 32 bits */
    int64_t factor, constant;
} hd_step;

typedef struct {
    uint64_t address, target;
    uint8_t length;
    hd_flow flow;
    hd_work work;
    uint8_t float_bits;   /* of each number in floating-point arithmetic; else 0 */
    uint16_t vector_bits; /* of arithmetic on several numbers at once, or of a wide store; else 0 */
    bool is_baseline;     /* every processor of this kind has it, as with SSE2 and NEON */
    bool is_scalable;     /* its vectors are as wide as the processor's */
    bool aligns;          /* padding of a kind that only an optimiser puts in */
    bool sets_flags, makes_frame;
    hd_access access;
    hd_step step;
    uint32_t reads, writes;               /* general registers */
    uint32_t vector_reads, vector_writes; /* vector registers */
    uint32_t factors; /* the vector registers that it multiplies, divides or takes roots of */
} hd_instruction;

/* The rest is defined by the processor's decoder. */

/* All of the function, in order, as hd_instruction. NULL if it is for another processor, or if any
 * of its bytes are no instruction. */
GArray *hd_decode(const hd_machine_code *code);

/* In the assembler's words, with addresses as the file numbers them. To be freed. */
char *hd_instruction_text(const hd_machine_code *code, uint64_t address);
