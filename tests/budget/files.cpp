#include <algorithm>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "releases.hpp"
#include "support/input.hpp"

namespace lakkos::test {
namespace {

namespace fs = std::filesystem;
using Records = std::vector<std::string>;

fs::path fixture_path(const char* name) { return fs::path(LAKKOS_BUDGET_FIXTURES) / name; }

Records fixture_records(const char* name) {
  return sys::read_journal(fixture_path(name), {.kind = "privacy-budget"}).records;
}

/// Why a journal with sound checksums and these records is no budget.
std::string fault_in(const Records& records,
                     const sys::JournalOptions& options = {"privacy-budget"}) {
  const TemporaryFolder folder;
  {
    sys::Journal journal(folder / "b", options);
    for (const auto& record : records) journal.append(record);
  }
  return input_error([&] { return Budget::open(folder / "b"); });
}

void fuzz_budgets(int cases) {
  const std::vector<Records> sound{fixture_records("steps.budget"),
                                   fixture_records("filter.budget")};
  std::mt19937 random(4);
  int refused = 0;
  for (int n = 0; n < cases; ++n) {
    Records records = sound[n % 2];
    auto& record = records[random() % records.size()];
    if (n % 4 < 2) {
      record = mutate(record, random);
    } else {  // within one value, where an edit has a chance of being taken
      const auto start = record.rfind('=', record.find('=') + random() % record.size()) + 1;
      const auto length = record.find(' ', start) - start;
      record.replace(start, length, mutate(record.substr(start, length), random));
    }
    try {
      const auto [tariff, books] = privacy::detail::parse_budget(records, "fuzz");
      REQUIRE(books.used == books.reserved);
      REQUIRE((books.used.loss >= 0 && books.used.loss <= tariff.whole().loss));
      REQUIRE((books.used.draws >= 0 && books.used.draws <= tariff.whole().draws));
      REQUIRE(tariff.block().loss <= tariff.whole().loss);
      const auto again = privacy::detail::parse_terms(privacy::detail::terms_record(tariff));
      REQUIRE(again.terms == tariff.terms);
    } catch (const InputError&) {
      ++refused;
    }
  }
  CHECK(refused > cases / 2);
  CHECK(refused < cases);
}

}  // namespace

// The fixtures' checksums come from zlib.
TEST_CASE("a schedule of version 1 is read without solving, and written again byte for byte") {
  const TemporaryFolder folder;
  const auto bytes = slurp(fixture_path("steps.budget"));
  spill(folder / "b", bytes);
  CHECK(Budget::open(folder / "b").terms() == hundred_steps);
  CHECK(Budget::open(folder / "b").noise_multiplier() == 14);
  CHECK(steps_left(folder / "b") == 77);

  spill(folder / "b", bytes.substr(0, bytes.find(" books") - 8));
  charge(step_meter(Budget::open(folder / "b")), 13);
  auto meter = step_meter(Budget::open(folder / "b"));
  meter.charge();
  CHECK(slurp(folder / "b") == bytes);
}

TEST_CASE("a filter of version 1 is read") {
  const TemporaryFolder folder;
  spill(folder / "b", slurp(fixture_path("filter.budget")));
  const auto budget = Budget::open(folder / "b");
  CHECK(budget.terms() == Terms{.epsilon = 3, .delta = 1e-5, .renyi_order = 8});
  // Half is left of 3 - ln(7/8) + ln(8e-5) / 7 = 1.78589, and a call costs 8 / (2 * 100^2).
  CHECK(Meter(budget, {100, 1, Unit::rank}).calls_left() == 2232);
  CHECK(std::abs(budget.epsilon_spent() - (3 - 1.78589 / 2)) < 1e-5);
}

TEST_CASE("opening never creates, and creating never overwrites") {
  const TemporaryFolder folder;
  const auto missing = ContainsSubstring("a budget is never made implicitly");
  CHECK_THAT(input_error([&] { return Budget::open(folder / "b"); }), missing);
  CHECK_THAT(input_error([&] { return Budget::open(folder / "no/b"); }), missing);
  CHECK_THAT(input_error([&] { return Budget::open(""); }), missing);
  CHECK_THROWS_AS(Budget::create(folder / "no/b", hundred_steps), sys::SystemError);
  CHECK(folder.entries() == 0);
  fs::create_symlink("b", folder / "link");
  CHECK_THAT(input_error([&] { return Budget::open(folder / "link"); }), missing);

  charge(step_meter(Budget::create(folder / "link", hundred_steps)), 1);
  CHECK_THAT(input_error([&] { return Budget::create(folder / "b", hundred_steps); }),
             ContainsSubstring("never overwritten"));
  CHECK(steps_left(folder / "b") == 99);
}

TEST_CASE("a file that is meddled with is refused at the next block, and not written") {
  const TemporaryFolder folder;
  std::optional meter = step_meter(Budget::create(folder / "b", hundred_steps));
  const auto unused = slurp(folder / "b");
  charge(*meter, 10);
  SECTION("removed") { fs::remove(folder / "b"); }
  SECTION("replaced") { sys::replace_file(folder / "b", slurp(folder / "b")); }
  SECTION("cut short") { fs::resize_file(folder / "b", unused.size()); }
  SECTION("moved aside for an old copy") {
    fs::rename(folder / "b", folder / "aside");
    spill(folder / "b", unused);
  }
  const auto meddled = slurp(folder / "b");
  CHECK_THROWS_AS(meter->charge(), InputError);
  CHECK_THROWS_WITH(meter->charge(), ContainsSubstring("or removed while"));
  meter.reset();
  CHECK(slurp(folder / "b") == meddled);
}

TEST_CASE("a budget outlasts a change of the working folder") {
  const TemporaryFolder folder;
  const auto home = fs::current_path();
  fs::current_path(folder / ".");
  const auto budget = Budget::create("b", hundred_steps);
  fs::current_path(home);
  CHECK(drain(step_meter(budget)) == 100);
}

TEST_CASE("a torn reservation counts for nothing, and a torn return gives nothing back") {
  const TemporaryFolder folder;
  const auto bytes = slurp(fixture_path("steps.budget"));
  spill(folder / "b", bytes.substr(0, bytes.size() - 5));
  CHECK(steps_left(folder / "b") == 87);
  spill(folder / "b", bytes.substr(0, bytes.find("reserved=13") + 10));
  CHECK(steps_left(folder / "b") == 80);
}

TEST_CASE("records that make no sense are refused, with their line") {
  const auto sound = fixture_records("steps.budget");
  const auto edited = [&](std::size_t line, const std::string& from, const char* to) {
    Records records = sound;
    records[line - 2].replace(records[line - 2].find(from), from.size(), to);
    return fault_in(records);
  };
  CHECK(fault_in(sound) == "no error");
  CHECK(fault_in({}).ends_with("terms are missing"));
  CHECK(fault_in({sound[1]}).ends_with("line 2: expected the terms"));
  CHECK(fault_in({sound[0], sound[1], sound[0]}).ends_with("line 4: expected the books"));
  CHECK(fault_in(sound, {"privacy-budget", 2}).ends_with("reads up to version 1"));
  CHECK(fault_in(sound, {"lab"}).ends_with("not of 'privacy-budget'"));
  CHECK(edited(2, "epsilon=3", "epsilon=nan").ends_with("epsilon is nan, not above 0"));
  CHECK(edited(2, "multiplier=14", "multiplier=0").ends_with("or a Renyi order"));
  CHECK(edited(2, "steps=100", "steps=1e2").ends_with("line 2: steps is not a valid number"));
  CHECK(edited(2, "=14", "=14 more=1").ends_with("line 2: there are too many fields"));
  CHECK(edited(4, "record", "rank").ends_with("line 4: the unit has changed"));
  CHECK(edited(5, " used=13", " used=9").ends_with("line 5: less is used than before"));
  CHECK(edited(6, " reserved=23", " reserved=3").ends_with("more is used than is reserved"));
  CHECK(edited(6, " reserved=23", " reserved=101").ends_with("than the budget holds"));
}

TEST_CASE("fuzzed records are refused, or give sound books") { fuzz_budgets(5000); }
TEST_CASE("a budget's records survive long fuzzing", "[full]") { fuzz_budgets(1'000'000); }

}  // namespace lakkos::test
