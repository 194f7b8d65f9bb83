#include "inject/check/cuda/errors.h"

#include "core/base/string_builder.h"
#include "core/format/cuda.h"
#include "inject/check/cuda/callers.h"
#include "inject/check/cuda/suspects.h"
#include "inject/check/faults.h"

#include <string.h>

bool hd_cuda_launches_wait;

static _Atomic int kernel_fault;
static _Thread_local int last_reported;

static bool is_answer(const char *function, int result)
{
    switch (result) {
    case HD_CUDA_NOT_READY:
    case HD_CUDA_UNLOADING:
    case HD_CUDA_PEER_ALREADY_ENABLED:
    case HD_CUDA_GRAPH_NOT_UPDATED:
        return true;
    case HD_CUDA_INVALID_VALUE: /* "it is the host's memory", "this driver lacks that attribute" */
        return hd_starts_with(function, "cuPointerGetAttribute") ||
               hd_starts_with(function, "cuDeviceGetAttribute") || strstr(function, "HostGetFlags");
    case HD_CUDA_INVALID_CONTEXT: /* "this thread has none yet" */
        return hd_starts_with(function, "cuCtxGet") ||
               hd_starts_with(function, "cuPointerGetAttribute");
    default:
        return false;
    }
}

bool hd_cuda_is_fault(const char *function, int result)
{
    /* The runtime asks the driver for every function that it knows. */
    if (result == 0 || is_answer(function, result) ||
        hd_starts_with(function, "cuGetProcAddress") ||
        hd_starts_with(function, "cuGetExportTable"))
        return false;
    if (strcmp(function, "cudaGetLastError") == 0 || strcmp(function, "cudaPeekAtLastError") == 0)
        return result != last_reported && result != kernel_fault;
    return result != kernel_fault;
}

bool hd_cuda_kernel_has_faulted(void)
{
    return kernel_fault != 0;
}

void hd_cuda_forget_kernel_fault(void)
{
    if (atomic_exchange(&kernel_fault, 0))
        hd_cuda_acquit_all();
}

/* "cudaErrorInvalidValue (1): invalid argument." */
static void spell_result(hd_string_builder *text, const hd_cuda_failure *failure)
{
    hd_append_format(text, "%s (%u)", failure->name ? failure->name : "an unknown error",
                     (unsigned)failure->result);
    if (failure->meaning)
        hd_append_format(text, ": %s", failure->meaning);
    hd_append(text, text->text[text->length - 1] == '.' ? "" : ".");
}

static void spell_suspects(hd_string_builder *text, uint32_t count, bool is_whole)
{
    if (count == 0) {
        hd_append(text, "The launch that caused it was not seen.");
        return;
    }
    hd_append_format(text, "One of %s%u launches caused it%s. ", is_whole ? "" : "more than ",
                     count, count > HD_FAULT_RELATED_MAX ? ", of which the latest follow" : "");
    hd_append(text, hd_cuda_launches_wait
                        ? "Graphs and the launches of other threads are not waited for."
                        : "Run with --cuda-sync to learn which.");
}

/* `text` holds the result in words. */
static void report_kernel_fault(const hd_cuda_failure *failure, hd_string_builder *text)
{
    hd_fault fault = {.kind = HD_FAULT_CUDA_ERROR, .rule = "kernel-fault", .path = failure->kernel};
    hd_node_id suspects[HD_FAULT_RELATED_MAX];
    bool is_whole;
    uint32_t count = hd_cuda_suspects(suspects, HD_FAULT_RELATED_MAX, &is_whole);
    if (count == 1 && is_whole && failure->kernel != HD_NODE_ROOT) {
        hd_append(text, "\nIt was launched here, and waited for.");
    } else if (count == 1 && is_whole) {
        hd_append(text, "\nIt was launched here: no other launch was under way.");
        fault.path = suspects[0];
        fault.related[0] =
            (hd_related){.message = "the error came out here", .path = failure->path};
    } else {
        hd_append(text, failure->kernel == HD_NODE_ROOT ? "\nThis call only brought the error out. "
                                                        : "\nThe error came out here. ");
        spell_suspects(text, count, is_whole);
        fault.path = failure->path;
        for (uint32_t i = 0; i < count && i < HD_FAULT_RELATED_MAX; i++)
            fault.related[i] = (hd_related){.message = "a suspect", .path = suspects[i]};
    }
    hd_fault_add(&fault, "A kernel failed with %s", text->text);
}

/* A library asks what the GPU and its own modules have, and does without. */
static bool was_only_tried(const hd_cuda_failure *failure)
{
    bool is_question = strstr(failure->function, "Get") || strstr(failure->function, "Peek") ||
                       failure->result == HD_CUDA_NOT_PERMITTED ||
                       failure->result == HD_CUDA_NOT_SUPPORTED;
    hd_cuda_author author = hd_cuda_author_of(failure->path);
    return author == HD_CUDA_BY_HELPER || (author == HD_CUDA_BY_LIBRARY && is_question);
}

void hd_cuda_report(const hd_cuda_failure *failure)
{
    char message[768];
    hd_string_builder text = hd_string_builder_start(message, sizeof message);
    spell_result(&text, failure);
    last_reported = failure->result;
    if (hd_cuda_is_kernel_fault(failure->result)) {
        if (atomic_exchange(&kernel_fault, failure->result) != failure->result)
            report_kernel_fault(failure, &text);
        return;
    }
    if (was_only_tried(failure))
        return;
    const char *advice = failure->advice ? failure->advice : hd_cuda_advice(failure->result);
    /* The error's name keeps apart the different errors of one line. */
    const char *rule = failure->name ? failure->name : "cuda-unknown";
    hd_fault_add(&(hd_fault){.kind = HD_FAULT_CUDA_ERROR, .rule = rule, .path = failure->path},
                 "%s failed with %s%s%s", failure->function, message, advice ? "\n" : "",
                 advice ? advice : "");
}
