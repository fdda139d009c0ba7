#include "summary.hpp"

#include <lakkos/core/detail/require.hpp>
#include <lakkos/privacy/analytic.hpp>

#include <mpi.h>

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "beneath.hpp"
#include "process.hpp"

namespace private_mpi {
namespace {

using lakkos::detail::message;

/// A figure of one rank, and the line that reports it.
struct Finding {
  double figure = 0;
  std::string line;

  void raise_to(double other, const std::string& other_line) {
    if (other > figure || line.empty()) *this = {other, other_line};
  }
};

/// That of the rank with the greatest figure.
Finding greatest(const MpiLink& link, const Finding& own) {
  struct {
    double figure;
    int rank;
  } top{own.line.empty() ? -1 : own.figure, link.rank()};
  link.reduce(&top, 1, MPI_DOUBLE_INT, MPI_MAXLOC);
  return {top.figure, link.text_of(top.rank, own.line)};
}

/// In four digits, and never less than it is.
double rounded_up(double epsilon) {
  if (epsilon <= 0 || !std::isfinite(epsilon)) return epsilon;
  const double scale = std::pow(10, 3 - std::floor(std::log10(epsilon)));
  return std::ceil(epsilon * scale) / scale;
}

Finding sums_of(const Wish& wish) {
  if (!wish.granted) return {};
  const std::int64_t sums = wish.sums;
  return {static_cast<double>(sums),
          message("protected on ", wish.label, ": ", sums, sums == 1 ? " sum, " : " sums, ",
                  wish.values.load(), " values in all")};
}

Finding count_of(std::int64_t calls, const char* what) {
  if (calls == 0) return {};
  return {static_cast<double>(calls), message("calls ", what, ": ", calls)};
}

std::vector<Finding> costs() {
  Finding spent;
  Finding wire;
  for (const auto& [file, open] : process().budgets) {
    const auto terms = open.budget.terms();
    const double epsilon = open.budget.epsilon_spent();
    spent.raise_to(epsilon,
                   message("spent: epsilon ", rounded_up(epsilon), " of ", terms.epsilon,
                           " at delta ", terms.delta, ", the most of any budget (", file, ")"));
    if (!open.exposed) continue;
    const double seen =
        lakkos::privacy::analytic_epsilon(1 / std::sqrt(open.wire_loss), terms.delta);
    wire.raise_to(seen, message("shares do not hide messages: against the wire or another rank, "
                                "this run alone cost epsilon ",
                                rounded_up(seen)));
  }
  return {spent, wire, count_of(process().passed, "allowed through unprotected"),
          count_of(process().refused, "refused")};
}

}  // namespace

bool print_summary() {
  const MpiLink link = link_on(process().everyone);
  std::vector<std::string> lines;
  std::vector<std::string> failures;
  const auto look_at = [&](const Wish& wish, bool required) {
    const Finding found = greatest(link, sums_of(wish));
    if (found.figure > 0) {
      lines.push_back(found.line);
    } else if (!found.line.empty()) {
      failures.push_back("no sum was protected on " + wish.label);
    } else if (required) {
      failures.push_back("the program has no " + wish.label);
    }
  };
  look_at(process().world, false);
  for (const Wish& wish : process().named) look_at(wish, true);
  look_at(process().marked, process().environment.marked);
  if (lines.empty() && failures.empty()) {
    failures.emplace_back("no communicator was made private; set LAKKOS_PRIVATE, or mark one");
  }

  std::vector<Finding> own;
  link.together([&] { own = costs(); });
  for (const Finding& finding : own) lines.push_back(greatest(link, finding).line);
  if (link.rank() != 0) return failures.empty();
  for (const std::string& line : lines) {
    if (!line.empty()) say(line);
  }
  for (const std::string& cause : failures)
    say("privacy was asked for and never applied: " + cause);
  return failures.empty();
}

}  // namespace private_mpi
