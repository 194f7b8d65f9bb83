/* What the driver calls as it starts, and CUPTI's callbacks around each CUDA call after that. */
#include "core/base/attributes.h"
#include "inject/cuda/cupti/arguments.h"
#include "inject/cuda/cupti/records.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* Leaves room for the functions of a later CUPTI of the same major version. */
#define FUNCTIONS_MAX 1536
/* No function of CUDA keeps this much on the stack. */
#define CALL_STACK_BYTES (64 << 10)
/* Tells the exit of a call that the sink took from that of any other. */
#define TAKEN 0x686564646c650000ULL

typedef struct {
    int result;
    const char *name, *meaning;
} error_words;

static const error_words runtime_errors[] = {
#include "cuda/runtime_errors.inc"
    {0}};
static const error_words driver_errors[] = {
#include "cuda/driver_errors.inc"
    {0}};

static hd_cuda_function runtime_functions[FUNCTIONS_MAX], driver_functions[FUNCTIONS_MAX];
static bool wants_every_call, has_records;
static CUpti_SubscriberHandle subscriber;

static hd_cuda_function *functions_of(CUpti_CallbackDomain domain)
{
    return domain == CUPTI_CB_DOMAIN_RUNTIME_API ? runtime_functions : driver_functions;
}

static const error_words *words_for(const error_words *errors, int result)
{
    while (errors->name && errors->result != result)
        errors++;
    return errors;
}

/* The runtime keeps a call's arguments and result in the frame of the function that the program
 * called. If they lay elsewhere, the path would only show some frames of CUDA's too. */
static uintptr_t anchor_of(const CUpti_CallbackData *data, uintptr_t own_frame)
{
    const void *const places[] = {data->functionParams, data->functionReturnValue,
                                  data->correlationData};
    uintptr_t anchor = own_frame;
    for (size_t i = 0; i < HD_COUNT(places); i++) {
        if ((uintptr_t)places[i] - own_frame < CALL_STACK_BYTES)
            anchor = HD_MAX(anchor, (uintptr_t)places[i]);
    }
    return anchor;
}

/* Without a context there is no kernel, and the field need not point to a name. */
static const char *kernel_of(const hd_callback *call)
{
    bool has_kernel = call->function->roles & HD_CUDA_LAUNCHES_KERNEL && call->data->context;
    return has_kernel ? call->data->symbolName : NULL;
}

static void enter(const hd_callback *call)
{
    hd_cuda_entry entry = {.function = call->function,
                           .correlation = call->data->correlationId,
                           .anchor = anchor_of(call->data, (uintptr_t)&entry),
                           .freed =
                               call->function->roles & HD_CUDA_FREES ? hd_arguments_freed(call) : 0,
                           .kernel = kernel_of(call)};
    *call->data->correlationData = hd_sink->enter(&entry) ? TAKEN : 0;
}

static void leave(const hd_callback *call)
{
    unsigned roles = call->function->roles;
    hd_cuda_outcome outcome = {
        .result = call->data->functionReturnValue ? *(int *)call->data->functionReturnValue : 0,
        .kernel = kernel_of(call),
        .queue = {HD_CUDA_ANY, HD_CUDA_ANY}};
    if (outcome.result != 0) {
        bool is_runtime = call->domain == CUPTI_CB_DOMAIN_RUNTIME_API;
        outcome.error_name =
            words_for(is_runtime ? runtime_errors : driver_errors, outcome.result)->name;
        outcome.error_meaning = words_for(runtime_errors, outcome.result)->meaning;
    } else if (wants_every_call && roles & HD_CUDA_ALLOCATES) {
        hd_arguments_read_allocation(call, &outcome);
    } else if (wants_every_call || roles & (HD_CUDA_WAITS | HD_CUDA_LAUNCHES_GRAPH)) {
        hd_arguments_read_queue(call, &outcome);
    }
    hd_sink->leave(&outcome);
}

/* CUPTI has detached itself. */
static void on_fatal_error(const CUpti_StateData *state)
{
    hd_cupti_is_closed = true;
    char text[512];
    snprintf(text, sizeof text, "CUPTI stopped part of the way through the run: %s",
             state->notification.message ? state->notification.message : "it gave no cause.");
    hd_sink->give_up(text);
    hd_sink->stop();
}

static void CUPTIAPI on_callback(__attribute__((unused)) void *unused, CUpti_CallbackDomain domain,
                                 CUpti_CallbackId id, const void *data)
{
    int kept_errno = errno;
    if (domain == CUPTI_CB_DOMAIN_STATE) {
        on_fatal_error(data);
    } else if (id < FUNCTIONS_MAX && ((const CUpti_CallbackData *)data)->correlationData) {
        hd_callback call = {domain, id, data, &functions_of(domain)[id]};
        if (call.data->callbackSite == CUPTI_API_ENTER)
            enter(&call);
        else if (*call.data->correlationData == TAKEN)
            leave(&call);
    }
    errno = kept_errno;
}

/* These return no error code. */
static bool cannot_fail(const char *name)
{
    return strncmp(name, "cudaGetError", 12) == 0 || strcmp(name, "cudaCreateChannelDesc") == 0;
}

static void enable_callbacks(CUpti_CallbackDomain domain)
{
    for (uint32_t id = 1; id < FUNCTIONS_MAX; id++) {
        const char *symbol = NULL;
        if (hd_cupti.GetCallbackName(domain, id, &symbol) != CUPTI_SUCCESS || !symbol)
            continue;
        hd_cuda_function *function = &functions_of(domain)[id];
        *function = hd_sink->describe(symbol);
        if (function->roles || (wants_every_call && !cannot_fail(function->name)))
            hd_cupti.EnableCallback(1, subscriber, domain, id);
    }
}

static void finish(void)
{
    hd_cupti_is_closed = true;
    hd_sink->finish();
}

static void detach(void)
{
    if (atomic_exchange(&hd_cupti_is_closed, true))
        return;
    if (has_records)
        hd_records_disable();
    hd_cupti.Unsubscribe(subscriber);
}

/* Subscribing comes first: it is how CUPTI's clients learn of each other. */
static bool attach(void)
{
    CUptiResult result = hd_cupti.Subscribe(&subscriber, on_callback, NULL);
    bool is_subscribed = result == CUPTI_SUCCESS;
    if (is_subscribed)
        result = hd_records_enable();
    if (result != CUPTI_SUCCESS)
        hd_cupti_give_up(result);
    if (!is_subscribed)
        return false;
    if (result != CUPTI_SUCCESS && !wants_every_call) {
        hd_cupti.Unsubscribe(subscriber);
        return false;
    }
    has_records = result == CUPTI_SUCCESS;
    hd_sink->start(has_records ? hd_records_flush : NULL);
    hd_cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
    enable_callbacks(CUPTI_CB_DOMAIN_RUNTIME_API);
    enable_callbacks(CUPTI_CB_DOMAIN_DRIVER_API);
    /* Registered after CUPTI's own handlers, so that it runs before them. */
    atexit(finish);
    return true;
}

HD_EXPORT int InitializeInjection(void);

/* It reports success whatever happens, so that the driver starts as it would without heddle. */
int InitializeInjection(void)
{
    static atomic_flag was_called = ATOMIC_FLAG_INIT;
    int kept_errno = errno;
    if (!atomic_flag_test_and_set(&was_called) && hd_bridge_connect()) {
        wants_every_call = hd_sink->greet();
        bool is_attached = hd_cupti_open() && attach();
        if (!is_attached)
            hd_sink->stop();
        hd_sink->settle(is_attached ? detach : NULL);
    }
    errno = kept_errno;
    return 1;
}
