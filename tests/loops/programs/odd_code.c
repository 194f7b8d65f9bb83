/* Functions in assembly for x86-64: three with data among their code, and one with a switch and a
 * loop of two entries. */
#include "support/work.h"

#define FUNCTION(name, body)                                                    \
    void name(long trips);                                                      \
    __asm__(".text; .type " #name ", @function;" #name ": .cfi_startproc;" body \
            ";.cfi_endproc; .size " #name ", . - " #name)

FUNCTION(invalid_bytes, "1: dec %rdi; jnz 1b; ret; .byte 0x06, 0x07, 0x0e");
/* The data swallows the start of the loop, at which a jump aims. */
FUNCTION(swallowed_target, "jmp 1f; .byte 0xb8; 1: dec %rdi; jnz 1b; ret; nop; nop; nop; nop");
/* No direct jump shows that, but the samples do. */
FUNCTION(swallowed_loop, "lea 1f(%rip), %rax; jmp *%rax; .byte 0x48, 0xb8; 1: dec %rdi; jz 2f; jmp "
                         "*%rax; 2: ret; nop; nop");
FUNCTION(two_entries, "test $1, %dil; jz 2f; 1: imul %rax, %rax; 2: dec %rdi; jnz 1b; ret");

KEPT static long interpret(const volatile unsigned char *code, long steps)
{
    unsigned long value = 1;
    for (long i = 0; i < steps; i++) { // interpret
        switch (code[i % 6]) {
        case 0:
            value += 3;
            break;
        case 1:
            value *= 5;
            break;
        case 2:
            value ^= 0x55;
            break;
        case 3:
            value >>= 1;
            break;
        case 4:
            value = ~value;
            break;
        default:
            value -= 9;
        }
    }
    return (long)value;
}

int main(void)
{
    static const unsigned char code[] = {0, 1, 2, 3, 4, 5};
    volatile long sum = 0;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < 0.6) {
        invalid_bytes(4000000);
        swallowed_target(4000000);
        swallowed_loop(2000000);
        two_entries(2000000);
        sum ^= interpret(code, 1000000);
    }
}
