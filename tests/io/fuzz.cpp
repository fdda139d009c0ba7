#include <array>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstddef>
#include <lakkos/io/table.hpp>
#include <random>
#include <string>

#include "support/input.hpp"

namespace io = lakkos::io;

namespace {

void require_one_line_or_none(const std::string& message) {
  CAPTURE(message);
  REQUIRE((message == "no error" || message.starts_with("t.csv")));
  REQUIRE(message.find_first_of("\r\n") == std::string::npos);
}

void read_every_way(const io::Column& column) {
  using lakkos::test::input_error;
  require_one_line_or_none(input_error([&] { return column.ids(); }));
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (row > 0) REQUIRE(column.line(row) > column.line(row - 1));
    double number = 0;
    require_one_line_or_none(input_error([&] { return number = column.number(row); }));
    REQUIRE(std::isfinite(number));
    require_one_line_or_none(input_error([&] { return column.integer(row); }));
    require_one_line_or_none(input_error([&] { return column.boolean(row); }));
  }
}

void fuzz_tables(unsigned rounds) {
  const std::array<std::string, 3> samples{
      "id,note,x\n007,\"a, \"\"b\"\"\nc\",0.5\nB,,1e-3\n",
      "sep=;\r\nTitle;;\r\nID;x;ok\r\nA;1.234,5;yes\r\n;;\r\nB;5 %;0\r\n",
      "id\tx\r\xE9\t1,234\rb\t-7\r"};
  unsigned accepted = 0;
  for (unsigned seed = 0; seed < rounds; ++seed) {
    std::mt19937 random(seed);
    const auto bytes = lakkos::test::mutate(samples[seed % samples.size()], random);
    io::TableOptions options;
    if (seed % 2 == 0) options.required = {"id"};
    options.header = seed % 4 != 1;
    CAPTURE(seed);
    require_one_line_or_none(lakkos::test::input_error([&] {
      const io::Table table(bytes, "t.csv", options);
      for (std::size_t i = 0; i < table.names().size(); ++i) {
        read_every_way(options.header ? table.column(table.names()[i]) : table.column(i));
      }
      ++accepted;
    }));
  }
  // Both outcomes must be common, or the edits miss half of the reader.
  CHECK(accepted > rounds / 10);
  CHECK(accepted < rounds - rounds / 10);
}

}  // namespace

TEST_CASE("A damaged table is read or refused in one line", "[table][fuzz]") { fuzz_tables(3000); }

TEST_CASE("A damaged table is read or refused in one line, at length", "[table][fuzz][full]") {
  fuzz_tables(100'000);
}
