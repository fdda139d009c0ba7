/* An MPI program that runs the scenarios which its arguments name. */

#include <unistd.h>

#include "check.h"

int rank;
int ranks;

void fail(const char* file, int line, const char* condition) {
  fprintf(stderr, "FAILED on rank %d at %s:%d: %s\n", rank, file, line, condition);
  MPI_Abort(MPI_COMM_WORLD, 9);
}

int says(int code, const char* words) {
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(code, text, &length);
  if (code != MPI_SUCCESS && strstr(text, words) != NULL) return 1;
  fprintf(stderr, "The message is: %s\n", text);
  return 0;
}

int is_protected(MPI_Comm comm) {
  MPI_Info info;
  char value[8] = "";
  int found = 0;
  MPI_Comm_get_info(comm, &info);
  MPI_Info_get(info, "lakkos_protected", 7, value, &found);
  MPI_Info_free(&info);
  return strcmp(value, "true") == 0;
}

double variance_on(MPI_Comm comm) {
  const double curator =
      atof(getenv("LAKKOS_PRIVATE_NOISE_MULTIPLIER")) * atof(getenv("LAKKOS_PRIVATE_CLIP"));
  int size = 0;
  MPI_Comm_size(comm, &size);
  if (strcmp(getenv("LAKKOS_PRIVATE_THREAT"), "local") == 0) return curator * curator * size;
  return curator * curator * size / (size - atoi(getenv("LAKKOS_PRIVATE_COLLUDERS")));
}

static double mean_product(const double* a, const double* b, int count) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum / count;
}

int is_noise(const double* values, int count, double variance) {
  return fabs(mean_product(values, values, count) / variance - 1) < 0.05;
}

int are_independent(const double* a, const double* b, int count) {
  return fabs(mean_product(a, b, count)) < 0.035 * mean_product(a, a, count);
}

void check_private(MPI_Comm comm) {
  static double zeros[many], first[many], second[many];
  MPI_Request request;
  CHECK(is_protected(comm));
  CHECK(MPI_Iallreduce(zeros, first, many, MPI_DOUBLE, MPI_SUM, comm, &request) == MPI_SUCCESS);
  CHECK(MPI_Allreduce(zeros, second, many, MPI_DOUBLE, MPI_SUM, comm) == MPI_SUCCESS);
  CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS && request == MPI_REQUEST_NULL);
  CHECK(is_noise(first, many, variance_on(comm)));
  CHECK(is_noise(second, many, variance_on(comm)));
  CHECK(are_independent(first, second, many));
}

void check_plain(MPI_Comm comm) {
  int size = 0;
  double sum = 100;
  MPI_Comm_size(comm, &size);
  CHECK(!is_protected(comm));
  CHECK(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, comm) == MPI_SUCCESS);
  CHECK(sum == 100 * size);
}

static MPI_Comm duplicate(void) {
  MPI_Comm comm;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  return comm;
}

static MPI_Info info_with(const char* key) {
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Info_set(info, key, "true");
  return info;
}

static void scenario_named(void) {
  MPI_Comm comm = duplicate();
  check_plain(comm);
  MPI_Comm_set_name(comm, "Gradients");
  check_private(comm);
  check_plain(MPI_COMM_WORLD);
}

static void scenario_marked(void) {
  MPI_Comm comm = duplicate();
  MPI_Comm_set_info(comm, info_with("lakkos_private"));
  check_private(comm);
  MPI_Comm_dup_with_info(MPI_COMM_WORLD, info_with("lakkos_private"), &comm);
  check_private(comm);
  MPI_Comm_dup_with_info(MPI_COMM_WORLD, info_with("mpi_assert_no_any_tag"), &comm);
  check_plain(comm);
}

static void scenario_plain(void) { check_plain(MPI_COMM_WORLD); }
static void scenario_world(void) { check_private(MPI_COMM_WORLD); }
static void scenario_quit(void) { exit(0); }
static void scenario_typo(void) { MPI_Comm_set_info(duplicate(), info_with("lakos_private")); }

static void scenario_some_mark(void) {
  MPI_Comm_set_info(duplicate(), info_with(rank == 0 ? "lakkos_private" : "other"));
}

static void scenario_some_name(void) {
  MPI_Comm comm = duplicate();
  if (rank == 0) MPI_Comm_set_name(comm, "gradients");
  MPI_Barrier(comm);
}

static void scenario_window_first(void) {
  MPI_Comm comm = duplicate();
  MPI_Win window;
  void* memory = NULL;
  MPI_Win_allocate_shared(8, 8, MPI_INFO_NULL, comm, &memory, &window);
  MPI_Comm_set_info(comm, info_with("lakkos_private"));
}

static int callbacks;

static int sum_while_freed(MPI_Comm comm, int key, void* value, void* state) {
  static double zeros[many], sums[many];
  MPI_Request request;
  CHECK(MPI_Allreduce(zeros, sums, many, MPI_DOUBLE, MPI_SUM, comm) == MPI_SUCCESS);
  CHECK(is_noise(sums, many, variance_on(comm)));
  REFUSED("being freed", MPI_Iallreduce(zeros, sums, 1, MPI_DOUBLE, MPI_SUM, comm, &request));
  REFUSED("only MPI_Allreduce", MPI_Reduce(zeros, sums, 1, MPI_DOUBLE, MPI_SUM, 0, comm));
  ++callbacks;
  return MPI_SUCCESS;
}

/* The attribute is older than the library's, on the parent and on its children. */
static void scenario_callbacks(void) {
  MPI_Comm comm = duplicate(), child;
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, sum_while_freed, &key, NULL);
  MPI_Comm_set_attr(comm, key, NULL);
  MPI_Comm_set_name(comm, "gradients");
  MPI_Comm_dup(comm, &child);
  MPI_Comm_free(&child);
  MPI_Comm_dup(comm, &child);
  MPI_Comm_disconnect(&child);
  MPI_Comm_free(&comm);
  CHECK(callbacks == 3);
  for (int i = 0; i < 9; ++i) check_plain(duplicate()); /* some have the old handles */
}

static void scenario_peer(void) {
  MPI_Comm comm = duplicate(), joined;
  MPI_Comm_set_name(comm, "gradients");
  MPI_Intercomm_create(MPI_COMM_SELF, 0, comm, 1 - rank, 0, &joined);
}

static void scenario_early_idup(void) {
  MPI_Comm comm = duplicate(), child;
  MPI_Request requests[2];
  double value = 0;
  MPI_Comm_set_name(comm, "gradients");
  if (rank == 0) {
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, comm, &requests[0]);
    MPI_Comm_idup(comm, &child, &requests[1]);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

static void scenario_late_info(void) {
  if (rank == 1) usleep((useconds_t)(1.2e6 * atof(getenv("LAKKOS_PRIVATE_PATIENCE"))));
  MPI_Comm_set_info(MPI_COMM_WORLD, info_with("other"));
}

static void scenario_fatal(void) {
  int count = 1;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  CHECK(!"reached");
}

static void scenario_shell(void) { CHECK(system("/bin/true") == 0); }

#define NAMED(name) #name, scenario_##name

static const struct {
  const char* name;
  void (*run)(void);
} scenarios[] = {{NAMED(sums)},         {NAMED(signal)},     {NAMED(requests)},  {NAMED(disagree)},
                 {NAMED(spend)},        {NAMED(children)},   {NAMED(refusals)},  {NAMED(allowed)},
                 {NAMED(named)},        {NAMED(marked)},     {NAMED(plain)},     {NAMED(world)},
                 {NAMED(quit)},         {NAMED(typo)},       {NAMED(some_mark)}, {NAMED(some_name)},
                 {NAMED(window_first)}, {NAMED(fatal)},      {NAMED(shell)},     {NAMED(callbacks)},
                 {NAMED(peer)},         {NAMED(early_idup)}, {NAMED(late_info)}, {NULL, NULL}};

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  for (int i = 1; i < argc; ++i) {
    int found = 0;
    while (scenarios[found].name != NULL && strcmp(scenarios[found].name, argv[i]) != 0) ++found;
    CHECK(scenarios[found].run != NULL);
    scenarios[found].run();
  }
  MPI_Finalize();
  if (rank == 0) puts("finished");
  return 0;
}
