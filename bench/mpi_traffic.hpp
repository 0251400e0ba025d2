// Counts what a rank other than the first hands to MPI and gets from it in an iteration of training, through
// MPI's profiling interface. Include it in one file of a program.
#pragma once

#include <mpi.h>

namespace bench {

inline double bytes_sent = 0;
inline double bytes_received = 0;

inline double bytes(int count, MPI_Datatype type) {
  int size = 0;
  MPI_Type_size(type, &size);
  return static_cast<double>(count) * size;
}

}  // namespace bench

// NOLINTBEGIN(misc-definitions-in-headers,readability-inconsistent-declaration-parameter-name)
int MPI_Send(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm ranks) {
  bench::bytes_sent += bench::bytes(count, type);
  return PMPI_Send(data, count, type, to, tag, ranks);
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm ranks) {
  bench::bytes_received += bench::bytes(count, type);
  return PMPI_Bcast(data, count, type, root, ranks);
}

int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm ranks) {
  bench::bytes_sent += bench::bytes(count, type);
  bench::bytes_received += bench::bytes(count, type);
  return PMPI_Allreduce(from, to, count, type, operation, ranks);
}
// NOLINTEND(misc-definitions-in-headers,readability-inconsistent-declaration-parameter-name)
