#include "check.h"

#define WORLD MPI_COMM_WORLD

static double zeros[many];
static double results[4][many];

static int sum_floats(float* values, int count, int blocking) {
  MPI_Request request;
  if (blocking) return MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_SUM, WORLD);
  const int code = MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_SUM, WORLD, &request);
  return code != MPI_SUCCESS ? code : MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void scenario_sums(void) {
  enum { pieces = 2 * 262144 + 17 };
  static float floats[pieces];
  static double doubles[pieces];
  check_private(WORLD);
  for (int blocking = 0; blocking < 2; ++blocking) {
    memset(floats, 0, sizeof floats);
    CHECK(sum_floats(floats, pieces, blocking) == MPI_SUCCESS);
    for (int i = 0; i < pieces; ++i) doubles[i] = floats[i];
    CHECK(is_noise(doubles, pieces, variance_on(WORLD)));
    CHECK(sum_floats(floats, 0, blocking) == MPI_SUCCESS);

    /* More sizes than are kept, twice over. A mask that is out of step leaves far more than noise.
     */
    for (int call = 0; call < 80; ++call) {
      float few[40] = {0};
      CHECK(sum_floats(few, 1 + call * 7 % 40, blocking) == MPI_SUCCESS);
      CHECK(few[0] * few[0] < 49 * variance_on(WORLD));
    }
  }
}

/* With little noise: each rank's 1,000 is clipped, and they add up in the right place. */
void scenario_signal(void) {
  enum { count = 70001 };
  static float values[count];
  for (int blocking = 0; blocking < 2; ++blocking) {
    memset(values, 0, sizeof values);
    values[count - 1] = -1000;
    CHECK(sum_floats(values, count, blocking) == MPI_SUCCESS);
    const double clip = atof(getenv("LAKKOS_PRIVATE_CLIP"));
    CHECK(fabs(values[count - 1] + ranks * clip) < 6.5 * sqrt(variance_on(WORLD)));
  }
}

enum { forms = 9 };

/* Completes four requests in one of MPI's ways, and returns the first error. */
static int complete(int form, MPI_Request* requests) {
  int error = MPI_SUCCESS;
  for (int left = 4; left > 0;) {
    MPI_Status statuses[4];
    int indices[4];
    int flag = 0;
    int done = 4;
    int code = MPI_SUCCESS;
    if (form == 0) code = MPI_Wait(&requests[left - 1], statuses);
    if (form == 1) code = MPI_Test(&requests[left - 1], &flag, statuses);
    if (form == 2) code = MPI_Waitany(4, requests, indices, statuses);
    if (form == 3) code = MPI_Testany(4, requests, indices, &flag, statuses);
    if (form == 4) code = MPI_Waitall(4, requests, statuses);
    if (form == 5) code = MPI_Testall(4, requests, &flag, statuses);
    if (form == 6) code = MPI_Waitsome(4, requests, &done, indices, statuses);
    if (form == 7) code = MPI_Testsome(4, requests, &done, indices, statuses);
    if (form == 8) code = MPI_Request_get_status(requests[left - 1], &flag, statuses);
    if (form == 8 && flag) MPI_Wait(&requests[left - 1], MPI_STATUS_IGNORE);
    for (int i = 0; i < done && (code == MPI_ERR_IN_STATUS); ++i) {
      if (statuses[i].MPI_ERROR != MPI_SUCCESS) code = statuses[i].MPI_ERROR;
    }
    if (error == MPI_SUCCESS) error = code;
    for (left = 4; left > 0 && requests[left - 1] == MPI_REQUEST_NULL;) --left;
  }
  return error;
}

/* On a communicator whose messages are allowed. */
void scenario_requests(void) {
  MPI_Request requests[4];
  int token = 0;
  for (int form = 0; form < forms; ++form) {
    memset(results, 0, sizeof results);
    for (int i = 0; i < 3; ++i) {
      MPI_Iallreduce(zeros, results[i], many - i / 2, MPI_DOUBLE, MPI_SUM, WORLD, &requests[i]);
    }
    MPI_Ibarrier(WORLD, &requests[3]);
    CHECK(complete(form, requests) == MPI_SUCCESS);
    for (int i = 0; i < 3; ++i) CHECK(is_noise(results[i], many - 1, variance_on(WORLD)));
    CHECK(are_independent(results[0], results[1], many));
  }

  /* Rank 1 starts only after rank 0 has, and does not wait until rank 0 has its result. */
  MPI_Comm child;
  if (rank == 1) MPI_Recv(&token, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Iallreduce(zeros, results[3], many, MPI_DOUBLE, MPI_SUM, WORLD, requests);
  if (rank == 0) MPI_Send(&token, 1, MPI_INT, 1, 0, WORLD);
  if (rank == 1) MPI_Recv(&token, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
  if (rank == 0) MPI_Send(&token, 1, MPI_INT, 1, 0, WORLD);
  CHECK(is_noise(results[3], many, variance_on(WORLD)));

  /* The same for a duplicate. */
  if (rank == 1) MPI_Recv(&token, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Comm_idup(WORLD, &child, requests);
  if (rank == 0) MPI_Send(&token, 1, MPI_INT, 1, 0, WORLD);
  if (rank == 1) MPI_Recv(&token, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
  if (rank == 0) MPI_Send(&token, 1, MPI_INT, 1, 0, WORLD);

  /* A request outlives its communicator. */
  memset(results, 0, sizeof results);
  MPI_Iallreduce(zeros, results[0], many, MPI_DOUBLE, MPI_SUM, child, requests);
  REFUSED("must be waited for", MPI_Request_free(requests));
  MPI_Comm_free(&child);
  CHECK(MPI_Wait(requests, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  CHECK(is_noise(results[0], many, variance_on(WORLD)));
}

static int sum_ahead(int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm, int form) {
  MPI_Request requests[4] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  const int code = MPI_Iallreduce(zeros, results[0], count, type, op, comm, &requests[3]);
  return code != MPI_SUCCESS ? code : complete(form, requests);
}

void scenario_disagree(void) {
  const int odd = rank == 1;
  const struct {
    const char* words;
    int count;
    MPI_Datatype type;
    MPI_Op op;
  } cases[] = {{"count: from 100 to 40000", odd ? many : 100, MPI_DOUBLE, MPI_SUM},
               {"count: from 0 to 5", odd ? 0 : 5, MPI_DOUBLE, MPI_SUM},
               {"floats or doubles", 5, odd ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM},
               {"float", 5, odd ? MPI_INT : MPI_DOUBLE, MPI_SUM},
               {"MPI_SUM", 5, MPI_DOUBLE, odd ? MPI_MAX : MPI_SUM}};
  for (int form = 0; form < forms; ++form) {
    const int i = form % 5;
    MPI_Comm comm, child;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &comm);
    results[0][0] = 7;
    REFUSED(cases[i].words,
            MPI_Allreduce(zeros, results[0], cases[i].count, cases[i].type, cases[i].op, comm));
    REFUSED("MPI_SUM", sum_ahead(5, MPI_DOUBLE, MPI_MAX, comm, form));
    CHECK(results[0][0] == 7);
    check_private(comm);

    /* A second call is in flight before anybody knows that the first has failed. */
    const int started = MPI_Iallreduce(zeros, results[0], cases[i].count, cases[i].type,
                                       cases[i].op, comm, &request);
    REFUSED("earlier MPI_Iallreduce", sum_ahead(9, MPI_DOUBLE, MPI_SUM, comm, form));
    REFUSED(cases[i].words,
            started != MPI_SUCCESS ? started : MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(results[0][0] == 7);
    CHECK(MPI_Allreduce(zeros, results[0], many, MPI_DOUBLE, MPI_SUM, comm) == MPI_SUCCESS);
    CHECK(is_noise(results[0], many, variance_on(comm)));
    MPI_Comm_dup(comm, &child);
    check_private(child);
    MPI_Comm_free(&child);
    MPI_Comm_free(&comm);
  }
}

/* Rank 1's budget has three steps, which a child shares. */
void scenario_spend(void) {
  MPI_Comm child;
  MPI_Comm_dup(WORLD, &child);
  check_private(child);
  CHECK(MPI_Allreduce(zeros, results[0], 1, MPI_DOUBLE, MPI_SUM, WORLD) == MPI_SUCCESS);
  results[0][0] = 7;
  for (int again = 0; again < 2; ++again) {
    REFUSED("spent", MPI_Allreduce(zeros, results[0], 1, MPI_DOUBLE, MPI_SUM, child));
    REFUSED("spent", sum_ahead(1, MPI_DOUBLE, MPI_SUM, WORLD, 0));
  }
  CHECK(results[0][0] == 7);
}
