#include "check.h"
#if defined(OPEN_MPI) && MPI_VERSION < 4
#include <mpi-ext.h>
#define PERSISTENT(stem) MPIX_##stem##_init
#else
#define PERSISTENT(stem) MPI_##stem##_init
#endif

#define WORLD MPI_COMM_WORLD

static void check_child(int code, MPI_Comm* child) {
  CHECK(code == MPI_SUCCESS);
  if (*child == MPI_COMM_NULL) return;
  check_private(*child);
  MPI_Comm_free(child);
}

/* On three ranks, with one colluder. */
void scenario_children(void) {
  const int none = MPI_UNDEFINED, two[] = {0, 2}, dims[] = {3, 1}, keep[] = {1, 0}, ones[] = {1, 1};
  const int ends[] = {1, 2, 3}, edges[] = {1, 2, 0}, next = (rank + 1) % 3, last = (rank + 2) % 3;
  MPI_Info no_info = MPI_INFO_NULL;
  MPI_Comm c, parent;
  MPI_Group all, pair;
  MPI_Request request;
  MPI_Comm_group(WORLD, &all);
  MPI_Group_incl(all, 2, two, &pair);

  check_child(MPI_Comm_dup(WORLD, &c), &c);
  check_child(MPI_Comm_dup_with_info(WORLD, no_info, &c), &c);
  check_child(MPI_Comm_split(WORLD, rank == 0 ? none : 0, -rank, &c), &c);
  check_child(MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, no_info, &c), &c);
  check_child(MPI_Comm_create(WORLD, pair, &c), &c);
  if (rank != 1) check_child(MPI_Comm_create_group(WORLD, pair, 0, &c), &c);
  check_child(MPI_Graph_create(WORLD, 3, ends, edges, 0, &c), &c);
  check_child(MPI_Dist_graph_create(WORLD, 1, &rank, ones, &next, ones, no_info, 0, &c), &c);
  check_child(MPI_Dist_graph_create_adjacent(WORLD, 1, &last, ones, 1, &next, ones, no_info, 0, &c),
              &c);
  MPI_Cart_create(WORLD, 2, dims, ones, 0, &parent);
  check_child(MPI_Cart_sub(parent, keep, &c), &c);
  check_child(MPI_SUCCESS, &parent);

  MPI_Comm_idup(WORLD, &parent, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_idup(parent, &c, &request);
  check_child(MPI_Wait(&request, MPI_STATUS_IGNORE), &c);
  check_child(MPI_SUCCESS, &parent);

  const int code = MPI_Comm_split(WORLD, rank == 1, 0, &c);
  if (rank == 1) CHECK(says(code, "too small for 1 colluders") && c == MPI_COMM_NULL);
  if (rank != 1) check_child(code, &c);

  MPI_Comm_dup(MPI_COMM_SELF, &c);
  check_plain(c);
}

static void check_reductions_are_refused(void) {
  double in[8] = {1}, out[8] = {7};
  const int counts[] = {1, 1, 1, 1, 1, 1, 1, 1};
  const char* const only = "only MPI_Allreduce and MPI_Iallreduce";
  MPI_Datatype real = MPI_DOUBLE;
  MPI_Request r;
  MPI_Win window;
  MPI_File file;
  MPI_Comm joined;
  void* memory;

  REFUSED("MPI_SUM and nothing else", MPI_Allreduce(in, out, 1, real, MPI_MAX, WORLD));
  REFUSED("not MPI_INT", MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, WORLD));
  REFUSED("not MPI_LONG_DOUBLE", MPI_Iallreduce(in, out, 1, MPI_LONG_DOUBLE, MPI_SUM, WORLD, &r));
  REFUSED("not MPI_INT", PMPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, WORLD));
  REFUSED(only, MPI_Reduce(in, out, 1, real, MPI_SUM, 0, WORLD));
  REFUSED(only, MPI_Ireduce(in, out, 1, real, MPI_SUM, 0, WORLD, &r));
  REFUSED(only, MPI_Reduce_scatter(in, out, counts, real, MPI_SUM, WORLD));
  REFUSED(only, MPI_Ireduce_scatter(in, out, counts, real, MPI_SUM, WORLD, &r));
  REFUSED(only, MPI_Reduce_scatter_block(in, out, 1, real, MPI_SUM, WORLD));
  REFUSED(only, MPI_Ireduce_scatter_block(in, out, 1, real, MPI_SUM, WORLD, &r));
  REFUSED(only, MPI_Scan(in, out, 1, real, MPI_SUM, WORLD));
  REFUSED(only, MPI_Iscan(in, out, 1, real, MPI_SUM, WORLD, &r));
  REFUSED(only, MPI_Exscan(in, out, 1, real, MPI_SUM, WORLD));
  REFUSED(only, MPI_Iexscan(in, out, 1, real, MPI_SUM, WORLD, &r));
#if MPI_VERSION >= 4 || defined(OMPI_HAVE_MPI_EXT_PCOLLREQ)
  MPI_Info none = MPI_INFO_NULL;
  REFUSED(only, PERSISTENT(Allreduce)(in, out, 1, real, MPI_SUM, WORLD, none, &r));
  REFUSED(only, PERSISTENT(Reduce)(in, out, 1, real, MPI_SUM, 0, WORLD, none, &r));
  REFUSED(only, PERSISTENT(Reduce_scatter)(in, out, counts, real, MPI_SUM, WORLD, none, &r));
  REFUSED(only, PERSISTENT(Reduce_scatter_block)(in, out, 1, real, MPI_SUM, WORLD, none, &r));
  REFUSED(only, PERSISTENT(Scan)(in, out, 1, real, MPI_SUM, WORLD, none, &r));
  REFUSED(only, PERSISTENT(Exscan)(in, out, 1, real, MPI_SUM, WORLD, none, &r));
#endif
#if MPI_VERSION >= 4
  REFUSED(only, MPI_Reduce_c(in, out, 1, real, MPI_SUM, 0, WORLD));
  REFUSED(only, MPI_Iscan_c(in, out, 1, real, MPI_SUM, WORLD, &r));
  REFUSED(only, MPI_Allreduce_init_c(in, out, 1, real, MPI_SUM, WORLD, none, &r));
  REFUSED("2^30", MPI_Allreduce_c(in, out, (MPI_Count)1 << 32, real, MPI_SUM, WORLD));
#endif
  REFUSED("accumulates", MPI_Win_create(out, 8, 8, MPI_INFO_NULL, WORLD, &window));
  REFUSED("accumulates", MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window));
  REFUSED("accumulates", MPI_Win_allocate(8, 8, MPI_INFO_NULL, WORLD, &memory, &window));
  REFUSED("accumulates", MPI_Win_allocate_shared(8, 8, MPI_INFO_NULL, WORLD, &memory, &window));
  REFUSED("I/O", MPI_File_open(WORLD, "unused", MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
  REFUSED("cannot inherit", MPI_Intercomm_create(WORLD, 0, WORLD, 1, 0, &joined));
  CHECK(out[0] == 7);
}

void scenario_refusals(void) {
  int in = 1, out[8];
  MPI_Request r;
  check_reductions_are_refused();
  REFUSED("add broadcasts", MPI_Bcast(out, 1, MPI_INT, 0, WORLD));
  REFUSED("add gathers", MPI_Allgather(&in, 1, MPI_INT, out, 1, MPI_INT, WORLD));
  REFUSED("add gathers", MPI_Igather(&in, 1, MPI_INT, out, 1, MPI_INT, 0, WORLD, &r));
  REFUSED("add messages", MPI_Send(&in, 1, MPI_INT, 0, 0, WORLD));
  REFUSED("add messages", MPI_Recv(out, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE));
  REFUSED("add messages", MPI_Send_init(&in, 1, MPI_INT, 0, 0, WORLD, &r));
  CHECK(MPI_Barrier(WORLD) == MPI_SUCCESS);
  check_private(WORLD);
}

/* With all allowed that can be. */
void scenario_allowed(void) {
  int value = rank, all[8] = {0};
  check_reductions_are_refused();
  CHECK(MPI_Allgather(&value, 1, MPI_INT, all, 1, MPI_INT, WORLD) == MPI_SUCCESS && all[1] == 1);
  CHECK(MPI_Bcast(&value, 1, MPI_INT, 1, WORLD) == MPI_SUCCESS && value == 1);
}
