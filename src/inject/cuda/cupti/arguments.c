#include "inject/cuda/cupti/arguments.h"

/* One number for the functions of both APIs. */
#define KEY(domain, id) ((uint32_t)(domain) << 16 | (uint32_t)(id))
#define RUNTIME(name) KEY(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_##name)
#define DRIVER(name) KEY(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##name)

/* A case of a switch on the function, in which `given` is its arguments. */
#define WHEN(api, name, action)                                  \
    case api(name): {                                            \
        const name##_params *given = call->data->functionParams; \
        action;                                                  \
        break;                                                   \
    }

uint64_t hd_arguments_freed(const hd_callback *call)
{
    uint64_t freed = 0;
    switch (KEY(call->domain, call->id)) {
        WHEN(RUNTIME, cudaFree_v3020, freed = (uintptr_t)given->devPtr)
        WHEN(RUNTIME, cudaFreeAsync_v11020, freed = (uintptr_t)given->devPtr)
        WHEN(RUNTIME, cudaFreeAsync_ptsz_v11020, freed = (uintptr_t)given->devPtr)
        WHEN(RUNTIME, cudaFreeArray_v3020, freed = (uintptr_t)given->array)
        WHEN(RUNTIME, cudaFreeMipmappedArray_v5000, freed = (uintptr_t)given->mipmappedArray)
        WHEN(DRIVER, cuMipmappedArrayDestroy, freed = (uintptr_t)given->hMipmappedArray)
        WHEN(DRIVER, cuMemFree_v2, freed = given->dptr)
        WHEN(DRIVER, cuMemFreeAsync, freed = given->dptr)
        WHEN(DRIVER, cuMemFreeAsync_ptsz, freed = given->dptr)
        WHEN(DRIVER, cuMemRelease, freed = given->handle)
        WHEN(DRIVER, cuArrayDestroy, freed = (uintptr_t)given->hArray)
    default:
        break;
    }
    return freed;
}

#define MADE(place, bytes) (outcome->address = (uintptr_t)(place), outcome->size = (bytes))

/* The size of an array is the driver's secret. */
void hd_arguments_read_allocation(const hd_callback *call, hd_cuda_outcome *outcome)
{
    switch (KEY(call->domain, call->id)) {
        WHEN(RUNTIME, cudaMalloc_v3020, MADE(*given->devPtr, given->size))
        WHEN(RUNTIME, cudaMallocManaged_v6000, MADE(*given->devPtr, given->size))
        WHEN(RUNTIME, cudaMallocAsync_v11020, MADE(*given->devPtr, given->size))
        WHEN(RUNTIME, cudaMallocAsync_ptsz_v11020, MADE(*given->devPtr, given->size))
        WHEN(RUNTIME, cudaMallocFromPoolAsync_v11020, MADE(*given->ptr, given->size))
        WHEN(RUNTIME, cudaMallocFromPoolAsync_ptsz_v11020, MADE(*given->ptr, given->size))
        WHEN(RUNTIME, cudaMallocPitch_v3020, MADE(*given->devPtr, *given->pitch * given->height))
        WHEN(RUNTIME, cudaMalloc3D_v3020,
             MADE(given->pitchedDevPtr->ptr,
                  given->pitchedDevPtr->pitch * given->extent.height * given->extent.depth))
        WHEN(RUNTIME, cudaMallocArray_v3020, MADE(*given->array, 0))
        WHEN(RUNTIME, cudaMalloc3DArray_v3020, MADE(*given->array, 0))
        WHEN(RUNTIME, cudaMallocMipmappedArray_v5000, MADE(*given->mipmappedArray, 0))
        WHEN(DRIVER, cuMipmappedArrayCreate, MADE(*given->pHandle, 0))
        WHEN(DRIVER, cuMemAlloc_v2, MADE(*given->dptr, given->bytesize))
        WHEN(DRIVER, cuMemAllocManaged, MADE(*given->dptr, given->bytesize))
        WHEN(DRIVER, cuMemAllocAsync, MADE(*given->dptr, given->bytesize))
        WHEN(DRIVER, cuMemAllocAsync_ptsz, MADE(*given->dptr, given->bytesize))
        WHEN(DRIVER, cuMemAllocFromPoolAsync, MADE(*given->dptr, given->bytesize))
        WHEN(DRIVER, cuMemAllocFromPoolAsync_ptsz, MADE(*given->dptr, given->bytesize))
        WHEN(DRIVER, cuMemAllocPitch_v2, MADE(*given->dptr, *given->pPitch * given->Height))
        WHEN(DRIVER, cuMemCreate, MADE(*given->handle, given->size))
        WHEN(DRIVER, cuArrayCreate_v2, MADE(*given->pHandle, 0))
        WHEN(DRIVER, cuArray3DCreate_v2, MADE(*given->pHandle, 0))
    default:
        break;
    }
}

typedef struct {
    bool has_stream, drains;
    CUstream stream;
    CUcontext context; /* if not the current one */
} target;

#define ON(handle) (found = (target){.has_stream = true, .stream = (handle)})
#define AFTER(handle, condition) (found = (target){true, (condition), (handle), NULL})
#define COPY(size) AFTER(NULL, given->kind == cudaMemcpyDeviceToHost && (size))

/* Of the blocking copies, only one to the host is sure to end after the work before it. */
static target target_of(const hd_callback *call)
{
    target found = {0};
    switch (KEY(call->domain, call->id)) {
        WHEN(RUNTIME, cudaLaunchKernel_v7000, ON(given->stream))
        WHEN(RUNTIME, cudaLaunchKernel_ptsz_v7000, ON(given->stream))
        WHEN(RUNTIME, cudaLaunchKernelExC_v11060, ON(given->config->stream))
        WHEN(RUNTIME, cudaLaunchKernelExC_ptsz_v11060, ON(given->config->stream))
        WHEN(RUNTIME, cudaLaunchCooperativeKernel_v9000, ON(given->stream))
        WHEN(RUNTIME, cudaLaunchCooperativeKernel_ptsz_v9000, ON(given->stream))
        WHEN(RUNTIME, cudaGraphLaunch_v10000, ON(given->stream))
        WHEN(RUNTIME, cudaGraphLaunch_ptsz_v10000, ON(given->stream))
        WHEN(DRIVER, cuLaunchKernel, ON(given->hStream))
        WHEN(DRIVER, cuLaunchKernel_ptsz, ON(given->hStream))
        WHEN(DRIVER, cuLaunchKernelEx, ON(given->config->hStream))
        WHEN(DRIVER, cuLaunchKernelEx_ptsz, ON(given->config->hStream))
        WHEN(DRIVER, cuLaunchCooperativeKernel, ON(given->hStream))
        WHEN(DRIVER, cuLaunchCooperativeKernel_ptsz, ON(given->hStream))
        WHEN(DRIVER, cuGraphLaunch, ON(given->hStream))
        WHEN(DRIVER, cuGraphLaunch_ptsz, ON(given->hStream))
        WHEN(RUNTIME, cudaStreamSynchronize_v3020, AFTER(given->stream, true))
        WHEN(RUNTIME, cudaStreamSynchronize_ptsz_v7000, AFTER(given->stream, true))
        WHEN(DRIVER, cuStreamSynchronize, AFTER(given->hStream, true))
        WHEN(DRIVER, cuStreamSynchronize_ptsz, AFTER(given->hStream, true))
        WHEN(RUNTIME, cudaStreamQuery_v3020, AFTER(given->stream, true))
        WHEN(RUNTIME, cudaStreamQuery_ptsz_v7000, AFTER(given->stream, true))
        WHEN(DRIVER, cuStreamQuery, AFTER(given->hStream, true))
        WHEN(DRIVER, cuStreamQuery_ptsz, AFTER(given->hStream, true))
        WHEN(RUNTIME, cudaMemcpy_v3020, COPY(given->count))
        WHEN(RUNTIME, cudaMemcpy_ptds_v7000, COPY(given->count))
        WHEN(RUNTIME, cudaMemcpy2D_v3020, COPY(given->width && given->height))
        WHEN(RUNTIME, cudaMemcpy2D_ptds_v7000, COPY(given->width && given->height))
        WHEN(RUNTIME, cudaMemcpyFromSymbol_v3020, COPY(given->count))
        WHEN(RUNTIME, cudaMemcpyFromSymbol_ptds_v7000, COPY(given->count))
        WHEN(DRIVER, cuMemcpyDtoH_v2, AFTER(NULL, given->ByteCount))
        WHEN(DRIVER, cuMemcpyDtoH_v2_ptds, AFTER(NULL, given->ByteCount))
#if CUDA_VERSION >= 13000
        WHEN(DRIVER, cuCtxSynchronize_v2, (found = (target){.drains = true, .context = given->ctx}))
#endif
    case RUNTIME(cudaDeviceSynchronize_v3020):
    case DRIVER(cuCtxSynchronize):
        found.drains = true;
        break;
    default:
        break;
    }
    return found;
}

void hd_arguments_read_queue(const hd_callback *call, hd_cuda_outcome *outcome)
{
    target found = target_of(call);
    CUcontext context = found.context ? found.context : call->data->context;
    bool is_per_thread = call->function->is_per_thread;
    hd_cuda_queue queue = {HD_CUDA_ANY, HD_CUDA_ANY};
    /* An event, or another device's stream, need not be of the thread's current context. */
    if (hd_cupti_is_closed || !context || (!found.has_stream && !found.drains) ||
        hd_cupti.GetContextId(context, &queue.context) != CUPTI_SUCCESS ||
        (found.has_stream && hd_cupti.GetStreamIdEx(context, found.stream, is_per_thread,
                                                    &queue.stream) != CUPTI_SUCCESS))
        return;
    outcome->queue = queue;
    outcome->has_drained = found.drains;
    outcome->is_legacy_stream =
        found.stream == CU_STREAM_LEGACY || (!found.stream && !is_per_thread);
}
