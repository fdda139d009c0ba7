/* What the C scenarios share. They know nothing of lakkos but its info keys. */
#pragma once

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

/* The call fails, with `words` in its message. */
#define REFUSED(words, call) CHECK(says((call), (words)))

/* A variance from this many values is within 5% by seven deviations. */
enum { many = 40000 };

extern int rank;
extern int ranks;

void fail(const char* file, int line, const char* condition);
int says(int code, const char* words);
int is_protected(MPI_Comm comm);

/* Of the noise in a sum over `comm`, by the definition of the threat in the environment. */
double variance_on(MPI_Comm comm);
int is_noise(const double* values, int count, double variance);
int are_independent(const double* a, const double* b, int count);

/* Blocking and non-blocking sums of zeros give noise of the right variance. */
void check_private(MPI_Comm comm);
void check_plain(MPI_Comm comm);

void scenario_sums(void);
void scenario_signal(void);
void scenario_requests(void);
void scenario_disagree(void);
void scenario_spend(void);
void scenario_children(void);
void scenario_refusals(void);
void scenario_allowed(void);
