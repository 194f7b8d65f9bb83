/* Writes an array through parallel HDF5, or with -DNETCDF through NetCDF. */
#define COUNT 100000

static double values[COUNT];

#ifdef NETCDF
#include <netcdf.h>

int main(void)
{
    int file, dimension, variable;
    return nc_create("data.nc", NC_NETCDF4, &file) || nc_def_dim(file, "x", COUNT, &dimension) ||
           nc_def_var(file, "values", NC_DOUBLE, 1, &dimension, &variable) || nc_enddef(file) ||
           nc_put_var_double(file, variable, values) || nc_close(file);
}
#else
#include <hdf5/openmpi/hdf5.h>
#include <mpi.h>

int main(int count, char **words)
{
    int rank, ranks;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    hid_t file = H5Fcreate("data.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hsize_t own = COUNT, all = own * ranks, start = own * rank;
    hid_t whole = H5Screate_simple(1, &all, NULL), part = H5Screate_simple(1, &own, NULL);
    hid_t set =
        H5Dcreate2(file, "values", H5T_NATIVE_DOUBLE, whole, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Sselect_hyperslab(whole, H5S_SELECT_SET, &start, NULL, &own, NULL);
    int failed = H5Dwrite(set, H5T_NATIVE_DOUBLE, part, whole, transfer, values) < 0 ||
                 H5Dclose(set) < 0 || H5Fclose(file) < 0;
    H5Pclose(access);
    MPI_Finalize();
    return failed;
}
#endif
