#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstddef>
#include <cstdint>
#include <lakkos/io/table.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "support/data.hpp"
#include "support/input.hpp"

namespace io = lakkos::io;
using lakkos::test::input_error;

namespace {

io::Table headless(std::string_view bytes) { return {bytes, "t.csv", {.header = false}}; }

std::string headless_error(std::string_view bytes) {
  return input_error([&] { return headless(bytes); });
}

}  // namespace

TEST_CASE("A table without a header loses no row", "[table]") {
  const std::string bytes =
      GENERATE("1.5,2.5,\n3.5,4.5,7\n", "1,5;2,5;\r\n3,5;4,5;7", "\n1.5\t2.5\t\r\r3.5\t4.5\t7\r",
               "1.5,2.5,,\n,,\n3.5,4.5,7,\n", "sep=|\n1.5|2.5|\n3.5|4.5|7\n");
  CAPTURE(bytes);
  const io::Table table = headless(bytes);
  REQUIRE(table.rows() == 2);
  CHECK(table.names() == std::vector<std::string>(3));
  CHECK(table.column(0).number(0) == 1.5);
  CHECK(table.column(1).number(1) == 4.5);
  CHECK(table.column(2).missing(0));
  CHECK(table.column(2).integer(1) == 7);
}

TEST_CASE("Columns are found by position, with or without a header", "[table]") {
  CHECK(headless("7\n8\n").column(0).integer(1) == 8);
  CHECK(headless("a,b\nc,d\n").column(1).text(0) == "b");
  CHECK(io::Table("a,b\nc,d\n", "t.csv").column(1).text(0) == "d");
  CHECK(io::Table("0,5\n", "t.csv", {.delimiter = ';', .header = false}).column(0).number(0) ==
        0.5);
}

TEST_CASE("Errors in a table without a header give the position", "[table]") {
  CHECK(headless_error("1;2\n3;4;5\n6;7\n") ==
        "t.csv, line 2, column 3: the row has 3 fields, but line 1 has 2");
  CHECK(headless_error("Digits\n1,2\n") ==
        "t.csv, line 2, column 2: the row has 2 fields, but line 1 has 1");
  CHECK(headless_error("1,2\n3,\"4\n") == "t.csv, line 2, column 2: the quote is never closed");
  CHECK(headless_error("A;B;0,5\nC;D;0,7\n").starts_with("t.csv: both ',' and ';' could be"));
  CHECK(headless_error("\"\",\"\"\n") == "t.csv: empty");

  const io::Table table = headless("\n1,2\n3,x\n");
  CHECK(input_error([&] { return table.column(1).number(1); }) ==
        "t.csv, line 3, column 2: 'x' is not a number");
  CHECK(input_error([&] { return table.column(2); }) ==
        "t.csv, line 2: no column 3; the last is column 2");
  CHECK(input_error([&] { return table.column("id"); }) ==
        "t.csv, line 2: no column 'id', as there is no header");
  CHECK_THROWS_AS(io::Table("1\n", "t.csv", {.required = {"id"}, .header = false}),
                  lakkos::InvalidArgument);
}

TEST_CASE("The digits are read whole", "[table][data]") {
  const io::Table table =
      io::read_table(lakkos::test::data_file("privacy/digits.csv"), {.header = false});
  REQUIRE(table.rows() == 1797);
  REQUIRE(table.names().size() == 65);
  std::int64_t total = 0;
  for (std::size_t i = 0; i < table.rows() * 65; ++i) total += table.column(i % 65).integer(i / 65);
  CHECK(total == 569788);  // by awk
}
