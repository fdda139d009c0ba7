#include <lakkos/core/error.hpp>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <iterator>
#include <random>
#include <string>
#include <vector>

#include "settings.hpp"

namespace {

using private_mpi::Pairs;
using private_mpi::read_environment;
using private_mpi::read_info;

Pairs clean_with(Pairs changes = {}) {
  changes.merge(Pairs{{"LAKKOS_PRIVATE", "world,gradients"},
                      {"LAKKOS_PRIVATE_THREAT", "masked"},
                      {"LAKKOS_PRIVATE_COLLUDERS", "1"},
                      {"LAKKOS_PRIVATE_CLIP", "0.5"},
                      {"LAKKOS_PRIVATE_BUDGET", "My Budgets/run"},
                      {"LAKKOS_PRIVATE_ALLOW", "broadcasts,messages"}});
  return changes;
}

}  // namespace

TEST_CASE("settings as people type them mean the same") {
  const auto clean = read_environment(clean_with());
  CHECK(clean.lines() ==
        "LAKKOS_PRIVATE 'world,gradients'\nthreat masked\ncolluders 1\nclip 0.5\n"
        "noise multiplier 0\nallowed broadcasts messages\n");
  for (const Pairs::value_type& change : std::vector<Pairs::value_type>{
           {"LAKKOS_PRIVATE", " Gradients ; MPI_COMM_WORLD,gradients,\r"},
           {"LAKKOS_PRIVATE", "\"WORLD\", 'gradients'"},
           {"LAKKOS_PRIVATE_THREAT", "'Masked'\r"},
           {"LAKKOS_PRIVATE_COLLUDERS", " +1 "},
           {"LAKKOS_PRIVATE_CLIP", ".5"},
           {"LAKKOS_PRIVATE_CLIP", "5E-1"},
           {"LAKKOS_PRIVATE_CLIP", "0.5D0"},
           {"LAKKOS_PRIVATE_BUDGET", "\"My Budgets/run\"\r"},
           {"LAKKOS_PRIVATE_ALLOW", "Message  broadcast"},
           {"LAKKOS_DATA_DIR", "/data"},
           {"KOKKOS_NUM_THREADS", "1"}}) {
    CAPTURE(change.first, change.second);
    const auto typed = read_environment(clean_with({change}));
    CHECK(typed.lines() == clean.lines());
    CHECK(typed.settings == clean.settings);
  }
}

TEST_CASE("a wrong or ambiguous setting is refused by name") {
  for (const Pairs::value_type& change :
       std::vector<Pairs::value_type>{{"LAKKOS_PRIVATE", "1"},
                                      {"LAKKOS_PRIVATE", "off"},
                                      {"LAKKOS_PRIVATE", ""},
                                      {"LAKKOS_PRIVATE_THREAT", "mask"},
                                      {"LAKKOS_PRIVATE_COLLUDERS", "-1"},
                                      {"LAKKOS_PRIVATE_COLLUDERS", "1.5"},
                                      {"LAKKOS_PRIVATE_COLLUDERS", "99999999999"},
                                      {"LAKKOS_PRIVATE_CLIP", "1,500"},
                                      {"LAKKOS_PRIVATE_CLIP", "nan"},
                                      {"LAKKOS_PRIVATE_CLIP", "inf"},
                                      {"LAKKOS_PRIVATE_NOISE_MULTIPLIER", "0"},
                                      {"LAKKOS_PRIVATE_BUDGET", " "},
                                      {"LAKKOS_PRIVATE_ALLOW", "reductions"},
                                      {"LAKKOS_PRIVATE_EPSILON", "1"},
                                      {"LAKKOS_PRIVACY", "world"},
                                      {"LAKOS_PRIVATE", "world"},
                                      {"LAKKOSPRIVATE_CLIP", "1"},
                                      {"lakkos_private_clip", "1"}}) {
    CHECK_THROWS_WITH(read_environment(clean_with({change})),
                      Catch::Matchers::ContainsSubstring(change.first));
  }
  for (const auto& [name, value] : clean_with()) {
    if (name == "LAKKOS_PRIVATE_ALLOW") continue;
    Pairs fewer = clean_with();
    fewer.erase(name);
    CHECK_THROWS_WITH(read_environment(fewer), Catch::Matchers::ContainsSubstring(name));
  }
}

TEST_CASE("info keys ask for privacy, and override the environment") {
  const auto defaults = read_environment(clean_with()).settings;
  CHECK_FALSE(read_info({{"lakkos_protected", "true"}, {"no_locks", "true"}}, defaults));
  CHECK_FALSE(read_info({{"lakkos_private", "False"}}, defaults));
  CHECK(read_info({{"lakkos_private", "1"}}, defaults) == defaults);
  CHECK(read_info({{"lakkos_private", "yes"}, {"lakkos_private_clip", "3"}}, defaults)->clip == 3);
  CHECK_THROWS_AS(read_info({{"lakkos_private", "ture"}}, defaults), lakkos::InvalidArgument);
  CHECK_THROWS_AS(read_info({{"lakkos_private_clip", "3"}}, defaults), lakkos::InvalidArgument);
  CHECK_THROWS_AS(read_info({{"lakkos_private", "true"}}, {}), lakkos::InvalidArgument);
}

TEST_CASE("mangled settings are refused, or still ask for privacy") {
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 300; ++round) {
    Pairs pairs = clean_with();
    auto entry = pairs.extract(std::next(pairs.begin(), static_cast<int>(random() % pairs.size())));
    std::string& text = round % 2 == 0 ? entry.key() : entry.mapped();
    text.replace(random() % text.size(), random() % 3, random() % 3, static_cast<char>(random()));
    pairs.insert(std::move(entry));
    try {
      const auto read = read_environment(pairs);
      REQUIRE((read.world || !read.names.empty()));
      REQUIRE(read.settings.clip > 0);
    } catch (const lakkos::InvalidArgument&) {
      ++refused;
    }
  }
  CHECK(refused > 150);
}
