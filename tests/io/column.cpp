#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <cstdint>
#include <lakkos/io/table.hpp>
#include <limits>
#include <string>
#include <vector>

#include "support/input.hpp"

namespace io = lakkos::io;
using lakkos::test::input_error;

namespace {

/// Column x of a table with semicolons, whose lines from the second on are `cells`.
io::Column column_of(const std::vector<std::string>& cells, const io::TableOptions& options = {}) {
  std::string text = "id;x\n";
  for (const auto& cell : cells) text += "a;" + cell + "\n";
  return io::Table(text, "t.csv", options).column("x");
}

std::string number_error(const std::vector<std::string>& cells) {
  return input_error([&] { return column_of(cells).number(0); });
}

const std::string first_cell = "t.csv, line 2, column 'x': ";

}  // namespace

TEST_CASE("Numbers are read however they are written", "[column]") {
  const auto [text, value] = GENERATE(table<std::string, double>({{"0.125", 0.125},
                                                                  {"0,125", 0.125},
                                                                  {"+.5", 0.5},
                                                                  {"3.", 3},
                                                                  {"\u22122,5", -2.5},
                                                                  {"1,234E-02", 0.01234},
                                                                  {"7%", 0.07},
                                                                  {"1,250\u00A0%", 0.0125},
                                                                  {"1e1%", 0.1},
                                                                  {"1,234.5", 1234.5},
                                                                  {"1.234,5", 1234.5},
                                                                  {"1 234,5", 1234.5},
                                                                  {"1'234", 1234},
                                                                  {"1,234,567", 1234567},
                                                                  {"1234,567", 1234.567}}));
  CAPTURE(text);
  CHECK(column_of({text}).number(0) == value);
}

TEST_CASE("What is not a finite number is an error", "[column]") {
  const std::string text = GENERATE("inf", "-Infinity", "0x10", "1.2.3", "1,23,456", "1 2", "5%%",
                                    "%", "1e", "e5", "--1", "<0.01", "3 kg", "#DIV/0!");
  CHECK(number_error({text}) == first_cell + "'" + text + "' is not a number");
}

TEST_CASE("Missing and extreme numbers are errors", "[column]") {
  CHECK(number_error({""}) == first_cell + "the value is missing");
  CHECK(number_error({"NaN"}) == first_cell + "'NaN' stands for a missing value");
  CHECK(number_error({"1e999"}) == first_cell + "'1e999' is out of range");
  CHECK(column_of({"N/A"}).missing(0));
  CHECK_FALSE(column_of({"0"}).missing(0));
}

TEST_CASE("A mark before three digits is settled by evidence, never guessed", "[column]") {
  CHECK(number_error({"1,234"}) == first_cell + "'1,234' is ambiguous; write 1234 or 1,2340");
  CHECK(number_error({"1.234"}) == first_cell + "'1.234' is ambiguous; write 1234 or 1.2340");
  CHECK(number_error({"1,234", "0.5"}) == number_error({"1,234"}));
  CHECK(number_error({"1,234", "0,5", "1,234,567"}) == number_error({"1,234"}));

  CHECK(column_of({"1,234", "0,5"}).number(0) == 1.234);
  CHECK(column_of({"1,234", "2,000.5"}).number(0) == 1234);
  CHECK(column_of({"1.234"}, {.decimal_mark = ','}).number(0) == 1234);
  CHECK(column_of({"1.234"}, {.decimal_mark = '.'}).number(0) == 1.234);
  CHECK(io::Table("x;y\n1,234;0,5\n", "t.csv").column("x").number(0) == 1.234);
  CHECK(io::Table("x,y\n1.234,a\n", "t.csv").column("x").number(0) == 1.234);
  CHECK_THROWS_AS(io::Table("x,y\n1.234,a\n\"0,5\",b\n", "t.csv").column("x").number(0),
                  lakkos::InputError);
}

TEST_CASE("Probabilities lie between 0 and 1", "[column]") {
  const auto column = column_of({"1.5", "-1e-9", "100%", "-0"});
  CHECK(input_error([&] { return column.probability(0); }) ==
        first_cell + "'1.5' is not between 0 and 1, or 0% and 100%");
  CHECK_THROWS_AS(column.probability(1), lakkos::InputError);
  CHECK(column.probability(2) == 1);
  CHECK_FALSE(std::signbit(column.probability(3)));
}

TEST_CASE("Whole numbers are exact", "[column]") {
  const auto column = column_of({"2.5", "9223372036854775807", "12.0", "-1.2e3", "1e19"});
  CHECK(input_error([&] { return column.integer(0); }) ==
        first_cell + "'2.5' is not a whole number");
  CHECK(column.integer(1) == std::numeric_limits<std::int64_t>::max());
  CHECK(column.integer(2) == 12);
  CHECK(column.integer(3) == -1200);
  CHECK_THROWS_AS(column.integer(4), lakkos::InputError);
}

TEST_CASE("Yes and no are read as people type them", "[column]") {
  const auto [yes, no] = GENERATE(table<std::string, std::string>({{"1", "0"},
                                                                   {"1.0", "0,0"},
                                                                   {"1.000", "0.000"},
                                                                   {"TRUE", "False"},
                                                                   {"Yes", "n"},
                                                                   {"POS", "negative"},
                                                                   {"Detected", "Not detected"},
                                                                   {"+", "-"}}));
  const auto column = column_of({yes, no});
  CHECK(column.boolean(0));
  CHECK_FALSE(column.boolean(1));
}

TEST_CASE("Anything else is neither yes nor no", "[column]") {
  const std::string text = GENERATE("2", "0.5", "-1", "equivocal");
  CHECK(input_error([&] { return column_of({text}).boolean(0); }) ==
        first_cell + "'" + text +
            "' is not 1 or 0, yes or no, true or false, positive or negative");
  CHECK(input_error([] {
          return column_of({"-", "1"}).boolean(0);
        }) == first_cell + "'-' stands for a missing value");
}

TEST_CASE("Ids are distinct texts", "[column]") {
  const std::vector<std::string> ids{"007", "7", "7.0", "1e3", "NA"};
  CHECK(column_of(ids).ids() == ids);

  const auto error = [](const std::vector<std::string>& cells) -> std::string {
    return input_error([&] { return column_of(cells).ids(); });
  };
  CHECK(error({"A", "B", " A"}) == "t.csv, line 4, column 'x': 'A' is already on line 2");
  CHECK(error({""}) == first_cell + "the value is missing");
  CHECK(error({"\"A\nB\""}) == first_cell + "'A\\x0aB' has a line break in it");
  CHECK(error({"Total"}) ==
        first_cell + "'Total' marks a summary and is not an id; remove the row");
}

TEST_CASE("Messages stay short, and carry no control characters", "[column]") {
  CHECK(number_error({"\x1b[2J"}) == first_cell + "'\\x1b[2J' is not a number");
  CHECK(number_error({std::string(59, 'a') + "éé"}) ==
        first_cell + "'" + std::string(59, 'a') + "é...' is not a number");
}

TEST_CASE("A row past the end is the caller's error", "[column]") {
  CHECK_THROWS_AS(column_of({"1"}).text(1), lakkos::InvalidArgument);
}
