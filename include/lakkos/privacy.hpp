#pragma once

// Aes is in <lakkos/privacy/aes.hpp>, and the MPI drop-in in <lakkos/privacy/mpi.hpp>.
#include <lakkos/collective/alone.hpp>
#include <lakkos/privacy/accountant.hpp>
#include <lakkos/privacy/all_reduce.hpp>
#include <lakkos/privacy/budget.hpp>
#include <lakkos/privacy/chacha20.hpp>
#include <lakkos/privacy/discrete_gaussian.hpp>
#include <lakkos/privacy/noise_pool.hpp>
#include <lakkos/privacy/rank_budget.hpp>
#include <lakkos/privacy/reducer.hpp>
