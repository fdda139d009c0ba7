#pragma once

// What the user asked for, in the environment or in an MPI_Info. No MPI here.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace private_mpi {

/// What a call on a communicator does, as far as privacy goes.
enum class Traffic : std::uint8_t {
  broadcasts,
  gathers,  ///< with scatters, all-to-alls and neighbour collectives
  messages,
  reductions,  ///< this and the rest can never be allowed
  windows,
  files,
  joins,  ///< with processes outside the communicator
};

std::string_view name_of(Traffic traffic);

enum class Model : std::uint8_t { local, shares, masked };

/// How one communicator and its descendants are protected.
struct Settings {
  std::optional<Model> threat;
  std::optional<int> colluders;
  std::optional<double> clip;
  double noise_multiplier = 0;  ///< 0 takes the budget's
  std::string budget;
  unsigned allowed = 0;  ///< a bit for each `Traffic` that passes unprotected

  [[nodiscard]] bool allows(Traffic traffic) const {
    return (allowed >> static_cast<unsigned>(traffic) & 1U) != 0;
  }

  /// Throws `lakkos::InvalidArgument` if one that has no default is missing.
  void require_complete() const;

  /// A line for each that the ranks must agree on. Their budgets may lie in different places.
  [[nodiscard]] std::string lines() const;

  bool operator==(const Settings&) const = default;
};

struct Environment {
  bool world = false;
  bool marked = false;             ///< the program must mark one itself
  std::vector<std::string> names;  ///< of other communicators; folded, sorted and distinct
  Settings settings;
  double patience_seconds = 60;

  [[nodiscard]] std::string lines() const;
};

using Pairs = std::map<std::string, std::string>;

/// The key that `MPI_Comm_get_info` gives for a private communicator.
inline constexpr const char* protected_key = "lakkos_protected";

/// In lower case and without blanks around it, as names are compared.
std::string folded(std::string_view text);

/// Both throw `lakkos::InvalidArgument` for a bad value, and for a name that is nearly one of ours.
Environment read_environment(const Pairs& variables);

/// `defaults` as the keys change them, or nothing if the keys do not ask for privacy.
std::optional<Settings> read_info(const Pairs& keys, const Settings& defaults);

}  // namespace private_mpi
