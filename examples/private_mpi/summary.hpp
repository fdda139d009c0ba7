#pragma once

namespace private_mpi {

/// Has rank 0 print what was protected and spent. Collective over the world. False on every rank
/// if privacy was asked for and never applied.
bool print_summary();

}  // namespace private_mpi
