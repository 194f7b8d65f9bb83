#include "inject/check/handle/calls.h"

#include "inject/check/recall.h"

heddle_spinlock hd_handles_lock;

HD_NOINLINE hd_call hd_call_of(const heddle_mpi_call *call)
{
    static hd_recaller paths = {.none = HD_NODE_ROOT};
    uint64_t salt = call->site * HEDDLE_MPI_FUNCTIONS + call->function;
    return (hd_call){hd_recall(&paths, HD_CALLER(), salt), call->function};
}

void hd_handle_misuse(const char *rule, hd_call culprit, hd_related first, hd_related second,
                      const char *format, ...)
{
    hd_fault fault = {.kind = HD_FAULT_HANDLE_MISUSE,
                      .rule = rule,
                      .path = culprit.path,
                      .related = {first, second}};
    va_list values;
    va_start(values, format);
    hd_fault_add_list(&fault, format, values);
    va_end(values);
}
