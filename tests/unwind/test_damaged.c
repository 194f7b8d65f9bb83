/* The readers of unwind data and of code, on damaged copies of this program's own. */
#include "support/unit.h"

#include "core/base/hash.h"
#include "core/os/memory.h"
#include "core/unwind/expression.h"
#include "core/unwind/rule.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>

#define PAGE HD_PEEK_PAGE

static uint64_t next_random(void)
{
    static uint64_t counter;
    return hd_hash_pair(++counter, 7);
}

/* `size` bytes that end at a page which cannot be read, with another such page before them. */
static uint8_t *fenced(size_t size)
{
    size_t rounded = (size + PAGE - 1) & -PAGE;
    uint8_t *memory = hd_os_map(rounded + 2 * PAGE);
    assert_int_equal(mprotect(memory, PAGE, PROT_NONE), 0);
    assert_int_equal(mprotect(memory + PAGE + rounded, PAGE, PROT_NONE), 0);
    return memory + PAGE + rounded - size;
}

/* An image of one segment: a copy of the one that holds our unwind data. */
static hd_loaded_image copy_unwind_data(hd_address_range *code)
{
    static Elf64_Phdr header = {.p_type = PT_LOAD, .p_flags = PF_R};
    hd_module_hold hold;
    assert_true(hd_modules_start());
    assert_int_equal(hd_module_hold_take(&hold, (uintptr_t)hd_cfi_run, true), HD_HOLD_TAKEN);
    hd_address_range data = hd_loaded_image_segment(hold.image, hold.image->unwind_index);
    *code = hd_loaded_image_code(hold.image, (uintptr_t)hd_cfi_run);
    header.p_memsz = data.end - hold.image->unwind_index;
    uint8_t *copy = fenced(header.p_memsz);
    for (size_t i = 0; i < header.p_memsz; i++)
        copy[i] = ((const uint8_t *)hold.image->unwind_index)[i];
    uintptr_t shift = (uintptr_t)copy - hold.image->unwind_index;
    *code = (hd_address_range){code->start + shift, code->end + shift};
    return (hd_loaded_image){.bias = (uintptr_t)copy,
                             .extent = {(uintptr_t)copy, (uintptr_t)copy + header.p_memsz},
                             .unwind_index = (uintptr_t)copy,
                             .headers = (uintptr_t)&header,
                             .header_count = 1};
}

static int count_steps(const hd_loaded_image *image, hd_address_range code, int tries)
{
    static hd_cfi cfi;
    static uintptr_t words[4096];
    hd_registers registers = {0}, caller;
    for (unsigned number = 0; number < HD_REGISTER_COUNT; number++)
        hd_registers_set(&registers, number, (uintptr_t)&words[64]);
    hd_stack stack = {.steady = true};
    int steps = 0;
    while (tries-- > 0) {
        uintptr_t address = code.start + next_random() % (code.end - code.start), cfa;
        steps += hd_rule_kind_of(hd_rule_derive(&cfi, image, address, address)) != HD_RULE_NONE &&
                 hd_cfi_step(&cfi, &registers, &stack, &caller, &cfa);
    }
    return steps;
}

UNIT_TEST(damaged_unwind_data_is_read_within_bounds)
{
    hd_address_range code;
    hd_loaded_image image = copy_unwind_data(&code);
    uint8_t *bytes = (uint8_t *)image.extent.start;
    size_t size = image.extent.end - image.extent.start;
    assert_in_range(count_steps(&image, code, 1000), 700, 1000);

    int steps = 0;
    for (int round = 0; round < 2000; round++) {
        size_t places[128];
        uint8_t flips[128];
        for (int i = 0; i < 128; i++) {
            places[i] = next_random() % size;
            flips[i] = (uint8_t)next_random();
            bytes[places[i]] ^= flips[i];
        }
        steps += count_steps(&image, code, 50);
        for (int i = 0; i < 128; i++)
            bytes[places[i]] ^= flips[i];
    }
    assert_in_range(steps, 1000, 99999);

    bytes[2] = 0xff; /* no table, so the section is searched */
    assert_in_range(count_steps(&image, code, 1000), 700, 1000);
}

static bool evaluate(const char *bytes, size_t size, uintptr_t *result)
{
    hd_registers registers;
    hd_registers_from_blocked(&registers, 0x100b, 0x5000);
    return hd_expression_evaluate(hd_cursor_over(bytes, size), &registers, &(hd_stack){0}, NULL,
                                  result);
}

#define EXPRESSION(bytes) bytes, sizeof(bytes) - 1

UNIT_TEST(expressions_have_their_values)
{
    static const struct {
        const char *bytes;
        size_t size;
        intptr_t value;
    } cases[] = {
        {EXPRESSION("\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22"), 0x5010}, /* the PLT's */
        {EXPRESSION("\x09\xf9\x32\x1b"), -3},                                 /* -7 / 2 */
        {EXPRESSION("\x09\xf8\x31\x26\x19"), 4},                              /* abs(-8 >> 1) */
        {EXPRESSION("\x31\x32\x33\x17\x1c\x1c"), 4},         /* 1 2 3 rot gives 3 - (1 - 2) */
        {EXPRESSION("\x35\x31\x28\x01\x00\x36\x23\x02"), 7}, /* a branch over the 6 */
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        uintptr_t value;
        assert_true(evaluate(cases[i].bytes, cases[i].size, &value));
        assert_int_equal(value, cases[i].value);
    }
    uintptr_t value;
    assert_false(evaluate(EXPRESSION("\x31\x30\x1b"), &value)); /* 1 / 0 */
    assert_false(evaluate(EXPRESSION("\x2f\xfd\xff"), &value)); /* an endless loop */
    assert_false(evaluate(EXPRESSION("\x30\x06"), &value));     /* a load from 0 */
    assert_false(evaluate(EXPRESSION("\x76\x00"), &value));     /* an unknown register */
}

UNIT_TEST(random_bytes_are_safe_as_expressions_and_as_code)
{
    enum {
        SIZE = 24
    };
    uint8_t *bytes = fenced(SIZE);
    hd_address_range code = {(uintptr_t)bytes, (uintptr_t)bytes + SIZE};
    int values = 0, layouts = 0;
    for (int round = 0; round < 50000; round++) {
        for (int i = 0; i < SIZE; i++)
            bytes[i] = (uint8_t)(next_random() % (round % 2 ? 0x100 : 0x40));
        size_t size = 1 + next_random() % SIZE;
        uintptr_t value, pc = code.end - size;
        hd_frame_layout layout;
        values += evaluate((const char *)pc, size, &value);
        layouts += hd_code_layout(code, pc, &layout);
        hd_code_frame_size(code, pc);
        hd_code_call_before(code, pc);
        hd_code_next_exit(code, &pc);
    }
    assert_true(values > 100 && layouts > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_unwind_data_is_read_within_bounds),
        cmocka_unit_test(expressions_have_their_values),
        cmocka_unit_test(random_bytes_are_safe_as_expressions_and_as_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
