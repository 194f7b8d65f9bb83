#include "core/os/linux/call_filter.h"

#include "core/base/attributes.h"
#include "core/os/linux/syscall.h"
#include "core/os/memory.h"
#include "core/os/peek.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdatomic.h>
#include <string.h>

#ifdef __aarch64__
#define ARCHITECTURE 0xc00000b7U
#else
#define ARCHITECTURE AUDIT_ARCH_X86_64
#endif

/* Old headers lack these. */
#define ACTION_MASK 0xffff0000U
#define ACTION_LOG 0x7ffc0000U

struct hd_call_filter {
    hd_call_filter *earlier;
    _Atomic bool is_withdrawn;
    size_t count;
    struct sock_filter steps[];
};

hd_call_filter *_Atomic hd_latest_call_filter;

static _Thread_local bool has_own_view;
static _Thread_local const hd_call_filter *own_latest;

hd_call_filter *hd_call_filter_copy(const void *steps, size_t count)
{
    size_t size = sizeof(hd_call_filter) + count * sizeof(struct sock_filter);
    hd_call_filter *filter = count <= BPF_MAXINSNS ? hd_os_map(size) : NULL;
    if (!filter)
        return NULL;
    if (count && !hd_peek_copy(filter->steps, (uintptr_t)steps, count * sizeof *filter->steps)) {
        hd_os_unmap(filter, size);
        return NULL;
    }
    filter->count = count;
    filter->earlier = hd_latest_call_filter;
    return filter;
}

void hd_call_filter_enact(hd_call_filter *filter)
{
    while (!atomic_compare_exchange_weak(&hd_latest_call_filter, &filter->earlier, filter))
        continue;
}

void hd_call_filter_withdraw(hd_call_filter *filter)
{
    filter->is_withdrawn = true;
}

void hd_call_filters_end_at(const hd_call_filter *latest)
{
    own_latest = latest;
    has_own_view = true;
}

void hd_call_filters_bind_again(void)
{
    has_own_view = false;
}

typedef struct {
    uint32_t a, x, memory[BPF_MEMWORDS];
    struct seccomp_data data;
} machine;

static uint32_t load(const machine *state, struct sock_filter step)
{
    uint32_t word = 0;
    switch (BPF_MODE(step.code)) {
    case BPF_ABS:
        if (step.k <= sizeof state->data - sizeof word)
            memcpy(&word, (const char *)&state->data + step.k, sizeof word);
        return word;
    case BPF_MEM:
        return state->memory[step.k % BPF_MEMWORDS];
    case BPF_LEN:
        return sizeof state->data;
    default:
        return step.k;
    }
}

static uint32_t calculate(unsigned operation, uint32_t a, uint32_t b)
{
    switch (operation) {
    case BPF_ADD:
        return a + b;
    case BPF_SUB:
        return a - b;
    case BPF_MUL:
        return a * b;
    case BPF_DIV:
        return b ? a / b : 0;
    case BPF_OR:
        return a | b;
    case BPF_AND:
        return a & b;
    case BPF_LSH:
        return a << b % 32;
    case BPF_RSH:
        return a >> b % 32;
    case BPF_NEG:
        return -a;
    default:
        return a ^ b;
    }
}

static uint32_t steps_jumped(struct sock_filter step, uint32_t a, uint32_t b)
{
    unsigned test = BPF_OP(step.code);
    if (test == BPF_JA)
        return step.k;
    bool holds = test == BPF_JEQ   ? a == b
                 : test == BPF_JGT ? a > b
                 : test == BPF_JGE ? a >= b
                                   : a & b;
    return holds ? step.jt : step.jf;
}

/* Jumps lead only forwards. The kernel refuses a malformed filter, so any answer will do for one.
 */
static uint32_t run(const hd_call_filter *filter, machine *state)
{
    state->a = state->x = 0;
    for (size_t next = 0; next < filter->count; next++) {
        struct sock_filter step = filter->steps[next];
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? state->x : step.k;
        switch (BPF_CLASS(step.code)) {
        case BPF_LD:
            state->a = load(state, step);
            break;
        case BPF_LDX:
            state->x = load(state, step);
            break;
        case BPF_ST:
            state->memory[step.k % BPF_MEMWORDS] = state->a;
            break;
        case BPF_STX:
            state->memory[step.k % BPF_MEMWORDS] = state->x;
            break;
        case BPF_ALU:
            state->a = calculate(BPF_OP(step.code), state->a, operand);
            break;
        case BPF_JMP:
            next += steps_jumped(step, state->a, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(step.code) == BPF_A ? state->a : step.k;
        default:
            if (BPF_MISCOP(step.code) == BPF_TAX)
                state->x = state->a;
            else
                state->a = state->x;
        }
    }
    return SECCOMP_RET_KILL;
}

static hd_call_verdict verdict_of(uint32_t result)
{
    uint32_t action = result & ACTION_MASK;
    if (action == SECCOMP_RET_ALLOW || action == ACTION_LOG)
        return HD_CALL_ALLOWED;
    return action == SECCOMP_RET_ERRNO ? HD_CALL_FAILS : HD_CALL_PUNISHED;
}

hd_call_verdict hd_call_filters_judge(const hd_system_call *call)
{
    machine state = {.data = {.nr = (int)call->number,
                              .arch = ARCHITECTURE,
                              .instruction_pointer = (uintptr_t)hd_filtered_syscall}};
    memcpy(state.data.args, call->arguments, sizeof state.data.args);
    hd_call_verdict worst = HD_CALL_ALLOWED;
    for (const hd_call_filter *filter = has_own_view ? own_latest : hd_latest_call_filter; filter;
         filter = filter->earlier) {
        hd_call_verdict verdict = filter->is_withdrawn ? worst : verdict_of(run(filter, &state));
        worst = HD_MAX(worst, verdict);
    }
    return worst;
}

long hd_filtered_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (hd_call_filters_judge(&(hd_system_call){number, {a, b, c, d, e, f}}) == HD_CALL_PUNISHED)
        return -EPERM;
    return hd_arch_syscall(number, a, b, c, d, e, f);
}
