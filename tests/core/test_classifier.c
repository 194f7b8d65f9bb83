#include "core/base/attributes.h"
#include "core/base/classifier.h"
#include "support/unit.h"

typedef struct {
    const char *path;
    hd_code_class expected;
} example;

static void check(hd_code_class (*classify)(const char *), const example *examples, size_t count)
{
    for (const example *each = examples; each < examples + count; each++) {
        if (classify(each->path) != each->expected)
            fail_msg("%s is of class %#x", each->path ? each->path : "NULL",
                     (unsigned)classify(each->path));
    }
}

UNIT_TEST(modules_are_classified)
{
    static const example examples[] = {
        {"/home/u/solver", HD_CLASS_USER},
        {"/opt/libmpi_utils.so", HD_CLASS_USER},
        {"libpsmile.so", HD_CLASS_USER},
        {"libmpir.so.23", HD_CLASS_USER},
        {"libfabrication.so", HD_CLASS_USER},
        {"/home/u/mca_test", HD_CLASS_USER},
        {"/home/u/ld-solver", HD_CLASS_USER},
        {"/home/u/libc-client.so", HD_CLASS_USER},
        {"/home/u/python_driver", HD_CLASS_USER},
        {"/home/u/mpi4py/fast.so", HD_CLASS_USER},
        {"/home/u/libmpi.so.d/app", HD_CLASS_USER},
        {"/usr/local/bin/app", HD_CLASS_USER},
        {"libcudatools.so", HD_CLASS_USER},
        {"/lib/x86_64-linux-gnu/libc.so.6", HD_CLASS_LIBC},
        {"/lib64/libc-2.17.so", HD_CLASS_LIBC},
        {"/lib64/libpthread-2.17.so", HD_CLASS_LIBC},
        {"/usr/lib/system/libsystem_pthread.dylib", HD_CLASS_LIBC},
        {"[vdso]", HD_CLASS_LIBC},
        {"/opt/gcc/libstdc++.so.6.0.30", HD_CLASS_LIBCXX},
        {"libc++abi.so.1", HD_CLASS_LIBCXX},
        {"libgcc_s.so.1", HD_CLASS_LIBCXX},
        {"/lib64/ld-linux-x86-64.so.2", HD_CLASS_LOADER},
        {"/lib64/ld-2.17.so", HD_CLASS_LOADER},
        {"/usr/bin/ld.so", HD_CLASS_LOADER},
        {"/usr/lib/dyld", HD_CLASS_LOADER},
        {"libgfortran.so.5", HD_CLASS_FORTRAN},
        {"libmpi.so.40.30.4", HD_CLASS_MPI},
        {"libmpi-3f9c21aa.so.12", HD_CLASS_MPI},
        {"/usr/lib/libmpichfort.so.12", HD_CLASS_MPI},
        {"libmpi_usempif08.so.40", HD_CLASS_MPI},
        {"libmpi_gnu_123.so.12", HD_CLASS_MPI},
        {"libmpi_mt.so.12", HD_CLASS_MPI},
        {"mca_btl_vader.so", HD_CLASS_MPI},
        {"libmpi.40.dylib", HD_CLASS_MPI},
        {"libucp.so.0", HD_CLASS_MPI_SUPPORT},
        {"libuct_ib.so.0", HD_CLASS_MPI_SUPPORT},
        {"libpmix.so.2", HD_CLASS_MPI_SUPPORT},
        {"librxm-fi.so", HD_CLASS_MPI_SUPPORT},
        {"libverbs-1.12-fi.so", HD_CLASS_MPI_SUPPORT},
        {"libpsm2.so.2", HD_CLASS_MPI_SUPPORT},
        {"/env/site-packages/mpi4py/MPI.cpython-311-x86_64-linux-gnu.so", HD_CLASS_MPI4PY},
        {"libgomp-a34b3233.so.1", HD_CLASS_THREADING},
        {"libgomp-plugin-nvptx.so.1", HD_CLASS_THREADING},
        {"libomp.so.5", HD_CLASS_THREADING},
        {"libiomp5.so", HD_CLASS_THREADING},
        {"libtbb.so.12", HD_CLASS_THREADING},
        {"libopencilk.so.1", HD_CLASS_THREADING},
        {"libtbbmalloc.so.2", HD_CLASS_THREADING_SUPPORT},
        {"libhwloc.so.15", HD_CLASS_THREADING_SUPPORT},
        {"libcuda.so.1", HD_CLASS_GPU_DRIVER},
        {"libcudart.so.12", HD_CLASS_GPU_RUNTIME},
        {"libcublasLt.so.12", HD_CLASS_GPU_LIBRARY},
        {"/usr/bin/python3.11", HD_CLASS_INTERPRETER},
        {"/env/bin/python", HD_CLASS_INTERPRETER},
        {"/env/lib/libpython3.13t.so.1.0", HD_CLASS_INTERPRETER},
        {"libheddle-preload.so", HD_CLASS_HEDDLE},
        {"libheddle.so.0", HD_CLASS_HEDDLE},
        {"/usr/bin/sort", HD_CLASS_OTHER},
        {"/usr/lib64/libz.so.1", HD_CLASS_OTHER},
        {"/lib/x86_64-linux-gnu/libm.so.6", HD_CLASS_OTHER},
        {"", HD_CLASS_USER},
    };
    check(hd_classify_module, examples, HD_COUNT(examples));
}

UNIT_TEST(source_files_are_classified)
{
    static const example examples[] = {
        {"/home/u/halo.c", HD_CLASS_USER},
        {"src/halo.c", HD_CLASS_USER},
        {"/home/u/mpi4py/ring.py", HD_CLASS_USER},
        {"<string>", HD_CLASS_USER},
        {"/usr/include/c++/12/vector", HD_CLASS_OTHER},
        {"./nptl/pthread_create.c", HD_CLASS_OTHER},
        {"../sysdeps/x86_64/start.S", HD_CLASS_OTHER},
        {NULL, HD_CLASS_OTHER},
        {"<frozen runpy>", HD_CLASS_INTERPRETER},
        {"<attrs generated init>", HD_CLASS_OTHER},
        {"/env/lib/python3.12/json/decoder.py", HD_CLASS_OTHER},
        {"/home/u/.local/site-packages/numpy/fft.py", HD_CLASS_OTHER},
        {"/env/site-packages/mpi4py/util/pkl5.py", HD_CLASS_MPI4PY},
    };
    check(hd_classify_file, examples, HD_COUNT(examples));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(modules_are_classified),
                                       cmocka_unit_test(source_files_are_classified)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
