#include "core/os/linux/call_filter.h"

#include "core/base/attributes.h"
#include "core/os/linux/syscall.h"
#include "support/unit.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

#define ARGUMENT(n) offsetof(struct seccomp_data, args[n])

static hd_call_verdict verdict_on_getppid(long a, long b)
{
    return hd_call_filters_judge(&(hd_system_call){SYS_getppid, {a, b}});
}

/* For getppid, with its arguments a and b: punishes if 2a - b > 10, and else fails if b is odd. */
UNIT_TEST(a_filter_sees_the_arguments_of_each_call)
{
    const struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 1, 0),
        BPF_STMT(BPF_JMP | BPF_JA, 10),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, ARGUMENT(1)),
        BPF_STMT(BPF_ST, 3),
        BPF_STMT(BPF_MISC | BPF_TAX, 0),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, ARGUMENT(0)),
        BPF_STMT(BPF_ALU | BPF_LSH | BPF_K, 1),
        BPF_STMT(BPF_ALU | BPF_SUB | BPF_X, 0),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, 10, 4, 0),
        BPF_STMT(BPF_LD | BPF_MEM, 3),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, 1, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_LD | BPF_IMM, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_A, 0)};
    hd_call_filter *filter = hd_call_filter_copy(steps, HD_COUNT(steps));
    hd_call_filter_enact(filter);
    assert_int_equal(verdict_on_getppid(6, 2), HD_CALL_ALLOWED);
    assert_int_equal(verdict_on_getppid(6, 3), HD_CALL_FAILS);
    assert_int_equal(verdict_on_getppid(7, 3), HD_CALL_PUNISHED);
    assert_int_equal(HD_SYSCALL(getppid, 7, 3), -EPERM);
    assert_true(HD_SYSCALL(getpid, 7, 3) > 0);

    hd_call_filters_end_at(NULL);
    assert_int_equal(verdict_on_getppid(7, 3), HD_CALL_ALLOWED);
    hd_call_filters_bind_again();
    assert_int_equal(verdict_on_getppid(7, 3), HD_CALL_PUNISHED);
    hd_call_filter_withdraw(filter);
    assert_int_equal(verdict_on_getppid(7, 3), HD_CALL_ALLOWED);
}

UNIT_TEST(a_malformed_filter_does_no_harm)
{
    assert_null(hd_call_filter_copy((const void *)8, 1));
    const struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 1U << 30), BPF_STMT(BPF_ALU | BPF_DIV | BPF_X, 0),
        BPF_STMT(BPF_ST, 1U << 30), BPF_STMT(BPF_JMP | BPF_JA, UINT32_MAX)};
    hd_call_filter *filter = hd_call_filter_copy(steps, HD_COUNT(steps));
    hd_call_filter_enact(filter);
    hd_call_verdict verdict = verdict_on_getppid(0, 0);
    hd_call_filter_withdraw(filter);
    assert_int_equal(verdict, HD_CALL_PUNISHED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_filter_sees_the_arguments_of_each_call),
                                       cmocka_unit_test(a_malformed_filter_does_no_harm)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
