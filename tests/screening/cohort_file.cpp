#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstddef>
#include <lakkos/screening/cohort_file.hpp>
#include <random>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "support/data.hpp"
#include "support/input.hpp"

namespace screening = lakkos::screening;

namespace {

constexpr std::string_view clean_cohort =
    "id,age,risk_flu,status_flu,risk_rsv,status_rsv\n"
    "007,38,0.05,0,0.125,1\n"
    "7,41,1,1,0,0\n";

screening::Cohort cohort_in(std::string_view bytes, const screening::CohortOptions& options = {}) {
  return screening::to_cohort({bytes, "c.csv", {.required = {"id"}}}, options);
}

std::string cohort_error(std::string_view bytes, const screening::CohortOptions& options = {}) {
  return lakkos::test::input_error([&] { return cohort_in(bytes, options); });
}

std::vector<int> cases_in(const screening::Cohort& cohort) {
  std::vector<int> cases(cohort.diseases.size());
  for (const auto& statuses : cohort.statuses) {
    for (std::size_t k = 0; k < cases.size(); ++k) cases[k] += statuses[k] ? 1 : 0;
  }
  return cases;
}

void require_sound_cohort(const screening::Cohort& cohort) {
  REQUIRE_FALSE(cohort.ids.empty());
  REQUIRE(std::set(cohort.ids.begin(), cohort.ids.end()).size() == cohort.ids.size());
  REQUIRE(cohort.risks.size() == cohort.ids.size());
  REQUIRE(cohort.statuses.size() == cohort.ids.size());
  for (std::size_t i = 0; i < cohort.ids.size(); ++i) {
    REQUIRE(cohort.risks[i].size() == cohort.diseases.size());
    REQUIRE(cohort.statuses[i].size() == cohort.diseases.size());
    for (const double risk : cohort.risks[i]) REQUIRE((risk >= 0 && risk <= 1));
  }
}

void fuzz_cohorts(unsigned rounds) {
  unsigned accepted = 0;
  for (unsigned seed = 0; seed < rounds; ++seed) {
    std::mt19937 random(seed);
    const auto bytes = lakkos::test::mutate(std::string(clean_cohort), random);
    const auto message = cohort_error(bytes);
    CAPTURE(seed, message);
    if (message == "no error") {
      require_sound_cohort(cohort_in(bytes));
      ++accepted;
    } else {
      REQUIRE(message.starts_with("c.csv"));
      REQUIRE(message.find_first_of("\r\n") == std::string::npos);
    }
  }
  CHECK(accepted > rounds / 50);
}

}  // namespace

TEST_CASE("A cohort file reads the same however it was saved", "[cohort_file]") {
  const lakkos::test::TemporaryFile file(
      GENERATE(as<std::string_view>{}, clean_cohort,
               "\xEF\xBB\xBFWeek 3;;;;\r\n\r\n ID ;Risk Flu;RISK_RSV;Status RSV;Status Flu\r\n"
               "007;5%;0,125;Pos;neg\r\n7;1,000;0;FALSE;1,0\r\n;;;;\r\n"));
  CHECK(screening::read_cohort(file.path()) ==
        screening::Cohort{.ids = {"007", "7"},
                          .diseases = {"flu", "rsv"},
                          .risks = {{0.05, 0.125}, {1, 0}},
                          .statuses = {{false, true}, {true, false}}});
}

TEST_CASE("A cohort's diseases are chosen by name", "[cohort_file]") {
  const auto cohort = cohort_in(clean_cohort, {.diseases = {"RSV", " flu"}});
  CHECK(cohort.diseases == std::vector<std::string>{"rsv", "flu"});
  CHECK(cohort.risks[0] == std::vector{0.125, 0.05});
  CHECK(cohort.statuses[0] == std::vector{true, false});

  CHECK(cohort_error(clean_cohort, {.diseases = {"covid"}}) ==
        "c.csv, line 1: the disease 'covid' is unknown; the file has 'flu', 'rsv'");
  CHECK(cohort_error(clean_cohort, {.diseases = {"flu", "FLU"}}) ==
        "c.csv, line 1: the disease 'FLU' is asked for twice; the file has 'flu', 'rsv'");
}

TEST_CASE("Only the columns asked of a cohort are checked", "[cohort_file]") {
  const auto sheet = cohort_in("id,risk_flu,status_flu,risk_rsv\nA,0.1,pending,high\n",
                               {.diseases = {"flu"}, .statuses = false});
  CHECK(sheet.risks == std::vector<std::vector<double>>{{0.1}});
  CHECK(sheet.statuses.empty());
}

TEST_CASE("A wrong value in a cohort is an error", "[cohort_file]") {
  const std::string start = "id,risk_flu,status_flu\nA,0.1,0\n";
  CHECK(cohort_error(start + "A,0.2,1\n") ==
        "c.csv, line 3, column 'id': 'A' is already on line 2");
  CHECK(cohort_error(start + "B,,1\n") == "c.csv, line 3, column 'risk_flu': the value is missing");
  CHECK(cohort_error(start + "B,1.5,1\n") ==
        "c.csv, line 3, column 'risk_flu': '1.5' is not between 0 and 1, or 0% and 100%");
  CHECK(cohort_error(start + "B,0.2,2\n") ==
        "c.csv, line 3, column 'status_flu': '2' is not 1 or 0, yes or no, true or false, "
        "positive or negative");
  CHECK(cohort_error(start + "Total,0.1,0\n") ==
        "c.csv, line 3, column 'id': 'Total' marks a summary and is not an id; remove the row");
}

TEST_CASE("A wrong header in a cohort is an error", "[cohort_file]") {
  CHECK(cohort_error("id,risk_flu,status_flu\n") == "c.csv, line 1: no rows below the header");
  CHECK(cohort_error("id,risk\nA,0.1\n") ==
        "c.csv, line 1: no risk column, such as 'risk_flu', among 'id', 'risk'");
  CHECK(cohort_error("id,risk_flu\nA,0.1\n") ==
        "c.csv, line 1: no column 'status_flu' among 'id', 'risk_flu'");
  CHECK(cohort_error("id,risk_flu,Risk Flu\nA,0.1,0.2\n") ==
        "c.csv, line 1: columns 2 and 3 are both named 'risk_flu'");
  CHECK(cohort_error("id,risk_flu (%)\nA,0.5\n", {.statuses = false}) ==
        "c.csv, line 1: move the % from the name 'risk_flu (%)' to each of its values");
}

TEST_CASE("A damaged cohort is sound or refused", "[cohort_file][fuzz]") { fuzz_cohorts(3000); }

TEST_CASE("A damaged cohort is sound or refused, at length", "[cohort_file][fuzz][full]") {
  fuzz_cohorts(100'000);
}

TEST_CASE("The NHANES cohort file is read", "[cohort_file][data]") {
  const auto cohort =
      screening::read_cohort(lakkos::test::data_file("screening/nhanes_2013_2016_sti.csv"));
  CHECK(cohort.ids.size() == 3995);
  CHECK(cohort.diseases == std::vector<std::string>{"chlamydia", "trichomonas", "hsv2"});
  CHECK(cases_in(cohort) == std::vector{95, 73, 493});
}

TEST_CASE("The COVID cohort file is read", "[cohort_file][data]") {
  const auto cohort = screening::read_cohort(lakkos::test::data_file("screening/chop_covid.csv"));
  CHECK(cohort.ids.size() == 15'223);
  CHECK(cases_in(cohort) == std::vector{865});
}
