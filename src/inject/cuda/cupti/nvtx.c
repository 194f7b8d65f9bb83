/* Makes regions of the ranges that NVTX pushes and pops. It needs neither CUPTI nor a driver. */
#include "core/base/attributes.h"
#include "inject/cuda/cupti/library.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <wchar.h>

#define NAME_BYTES 256

/* The program's locale may not be able to spell the name, so all but ASCII becomes '?'. */
static const char *narrow(const wchar_t *wide, char name[NAME_BYTES])
{
    size_t length = 0;
    for (; wide && wide[length] && length < NAME_BYTES - 1; length++)
        name[length] = (char)((uint32_t)wide[length] < 128 ? wide[length] : '?');
    name[length] = '\0';
    return name;
}

/* Pushes and pops return what they do without a tool. */
static int push(const char *name)
{
    hd_sink->begin_region(name);
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int pop(void)
{
    hd_sink->end_region();
    return NVTX_NO_PUSH_POP_TRACKING;
}

static int push_wide(const wchar_t *wide)
{
    char name[NAME_BYTES];
    return push(narrow(wide, name));
}

static int push_event(const nvtxEventAttributes_t *event)
{
    int type = event ? event->messageType : NVTX_MESSAGE_UNKNOWN;
    if (type == NVTX_MESSAGE_TYPE_UNICODE)
        return push_wide(event->message.unicode);
    if (type == NVTX_MESSAGE_TYPE_REGISTERED)
        return push((const char *)event->message.registered);
    return push(type == NVTX_MESSAGE_TYPE_ASCII ? event->message.ascii : NULL);
}

static int push_in_domain(__attribute__((unused)) nvtxDomainHandle_t domain,
                          const nvtxEventAttributes_t *event)
{
    return push_event(event);
}

static int pop_in_domain(__attribute__((unused)) nvtxDomainHandle_t domain)
{
    return pop();
}

static int by_text(const void *first, const void *second)
{
    return strcmp(first, second);
}

/* The handle is a lasting copy, one for each text. */
static nvtxStringHandle_t register_name(__attribute__((unused)) nvtxDomainHandle_t domain,
                                        const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *names;
    char *copy = name ? strdup(name) : NULL;
    pthread_mutex_lock(&lock);
    char **found = copy ? tsearch(copy, &names, by_text) : NULL, *kept = found ? *found : NULL;
    pthread_mutex_unlock(&lock);
    if (kept != copy)
        free(copy);
    return (nvtxStringHandle_t)kept;
}

static nvtxStringHandle_t register_wide(nvtxDomainHandle_t domain, const wchar_t *wide)
{
    char name[NAME_BYTES];
    return register_name(domain, narrow(wide, name));
}

static const struct {
    NvtxCallbackModule module;
    unsigned id;
    NvtxFunctionPointer function;
} handlers[] = {
#define HANDLER(module, name, function)                                                       \
    {                                                                                         \
        NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##name, (NvtxFunctionPointer)(function) \
    }
    HANDLER(CORE, RangePushA, push),
    HANDLER(CORE, RangePushW, push_wide),
    HANDLER(CORE, RangePushEx, push_event),
    HANDLER(CORE, RangePop, pop),
    HANDLER(CORE2, DomainRangePushEx, push_in_domain),
    HANDLER(CORE2, DomainRangePop, pop_in_domain),
    HANDLER(CORE2, DomainRegisterStringA, register_name),
    HANDLER(CORE2, DomainRegisterStringW, register_wide),
};

HD_EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table);

/* Called by each module that has NVTX compiled in, at its first use. */
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table)
{
    const NvtxExportTableCallbacks *tables = export_table(NVTX_ETID_CALLBACKS);
    if (!tables || !hd_bridge_connect())
        return 0;
    for (size_t i = 0; i < HD_COUNT(handlers); i++) {
        NvtxFunctionTable table;
        unsigned size;
        if (tables->GetModuleFunctionTable(handlers[i].module, &table, &size) &&
            handlers[i].id < size && table[handlers[i].id])
            *table[handlers[i].id] = handlers[i].function;
    }
    return 1;
}
