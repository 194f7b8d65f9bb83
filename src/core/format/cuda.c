#include "core/format/cuda.h"

bool hd_cuda_is_kernel_fault(int result)
{
    /* A contained peer access, an illegal address, a timeout, an assertion; then a bad stack,
     * instruction, alignment, address space or jump, an unspecified failure; and tensor memory. */
    return result == 226 || result == 700 || result == 702 || result == 710 ||
           (result >= 714 && result <= 719) || result == 721;
}

const char *hd_cuda_advice(int result)
{
    switch (result) {
    case 34:
        return "The libcuda.so.1 that was loaded is the toolkit's stub, which is only for linking. "
               "Take its folder out of LD_LIBRARY_PATH.";
    case 36:
        return "The NVIDIA driver is older than the CUDA runtime, and lacks this call. "
               "Update the driver.";
    case HD_CUDA_NO_DEVICE:
        return "The driver sees no GPU. Check CUDA_VISIBLE_DEVICES, and that the job or the "
               "container was given one.";
    case HD_CUDA_NO_CODE:
        return "The program holds no code for this GPU. Rebuild it with nvcc -arch=native; "
               "`heddle info PROGRAM` lists the code that it has.";
    case HD_CUDA_PTX_TOO_NEW:
        return "The program has only PTX for this GPU, from a toolkit newer than the driver. "
               "Rebuild it with nvcc -arch=native, or update the driver.";
    case 803:
        return "The driver's library and its kernel module are of different versions. "
               "Restart the machine after an update of the driver.";
    default:
        return NULL;
    }
}

void hd_cuda_spell_unfit_driver(hd_string_builder *text, int driver, int runtime_major)
{
    if (driver <= 0) {
        hd_append(text, "This machine has no NVIDIA driver: libcuda.so.1 cannot be loaded. "
                        "Run on a machine with a GPU, or give the container access to it.");
        return;
    }
    hd_append_format(
        text,
        "The NVIDIA driver is older than the program's CUDA runtime: it serves CUDA %d.%d, "
        "and the program needs %d. Update the driver, or rebuild with an older toolkit.",
        driver / 1000, driver % 1000 / 10, runtime_major);
}
