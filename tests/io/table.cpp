#include <unistd.h>

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstddef>
#include <filesystem>
#include <lakkos/io/table.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "support/input.hpp"

namespace io = lakkos::io;
using lakkos::test::input_error;
using namespace std::string_literals;

namespace {

using Texts = std::vector<std::string>;

Texts texts_of(const io::Column& column) {
  Texts texts;
  for (std::size_t row = 0; row < column.size(); ++row) texts.emplace_back(column.text(row));
  return texts;
}

std::string table_error(std::string_view bytes, const io::TableOptions& options = {}) {
  return input_error([&] { return io::Table(bytes, "t.csv", options); });
}

}  // namespace

TEST_CASE("A table as people save it reads like the clean one", "[table]") {
  const std::string bytes =
      GENERATE("id,site,risk\n007,Zürich,0.05\nB,Bern,0.5\n"s,
               "id;site;risk\r\n007;Zürich;0,05\r\nB;Bern;0,5"s,
               "id\tsite\trisk\r007\tZürich\t5%\rB\tBern\t50 %\r"s,
               "sep=|\nid|site|risk\n007|Zürich|.05\nB|Bern|.5\n"s,
               "\xEF\xBB\xBF\"sep=;\"\nid;site;risk\n007;Zürich;0,05\nB;Bern;0,5\n"s,
               "id,site,risk\n007,Z\xFCrich,0.05\nB,Bern,0.5\n\x1A"s,
               " ID , Site\u00A0,RISK\n \"007\" , Zürich ,\"0,05\"\n\n,,\n  \nB,Bern,0.5\n,,\n"s,
               "Plate 7\n\nExported on Monday, by Jo\nid;site;risk\n007;Zürich;0,05\nB;Bern;0,5\n"s,
               "\"Flu\" study,,\nYear:,2024,\n,,\nid,site,risk\n007,Zürich,0.05\nB,Bern,0.5\n"s,
               "ID,Plate 7\nid,site,risk\n007,Zürich,0.05\nB,Bern,0.5\n"s,
               "Who,,What\nid,site,risk\n007,Zürich,0.05\nB,Bern,0.5\n"s,
               "id,site,risk\n007,Zürich,0.05,\nB,Bern,0.5,\n"s,
               "id,site,risk,\n007,Zürich,0.05\nB,Bern,0.5\n"s,
               ",risk,note,site,note,id\n1,0.05,,Zürich,,007\n2,0.5,\"a\nb\",Bern,x,B\n"s);
  const auto required = GENERATE(Texts{}, Texts{"id"});
  CAPTURE(bytes, required);

  const io::Table table(bytes, "t.csv", {.required = required});
  CHECK(texts_of(table.column("id")) == Texts{"007", "B"});
  CHECK(texts_of(table.column("site")) == Texts{"Zürich", "Bern"});
  CHECK(table.column("risk").number(0) == 0.05);
  CHECK(table.column("risk").number(1) == 0.5);
}

TEST_CASE("Quotes hold delimiters, quotes and line ends", "[table]") {
  const auto notes =
      io::Table("id,note\r\n1,\"a, \"\"b\"\"\r\nc\"\r\n\r\n2,5\" pipe\r\n", "t.csv").column("note");
  CHECK(texts_of(notes) == Texts{"a, \"b\"\r\nc", "5\" pipe"});
  CHECK(notes.line(0) == 2);
  CHECK(notes.line(1) == 5);
}

TEST_CASE("A table may have one column, or no rows", "[table]") {
  CHECK(texts_of(io::Table("name\nx\na;b\n", "t.csv").column("name")) == Texts{"x", "a;b"});
  const io::Table bare("a;b\n", "t.csv");
  CHECK(bare.names() == Texts{"a", "b"});
  CHECK(bare.rows() == 0);
}

TEST_CASE("Names match in any case and spacing", "[table]") {
  CHECK(io::fold_name(" Risk \u00A0_HSV-2\t") == "risk_hsv-2");
  CHECK(io::fold_name("RÖTELN ×") == "röteln_×");
  const io::Table table("Sample ID,x\n1,2\n", "t.csv");
  CHECK(table.column("sample_id").name() == "Sample ID");
  CHECK_FALSE(table.find("sample"));
}

TEST_CASE("A malformed row is an error with its line and column", "[table]") {
  CHECK(table_error("a,b,c\n1,2,3\n4,5\n") ==
        "t.csv, line 3, column 'c': the row has 2 fields, but the header on line 1 has 3");
  CHECK(table_error("a,b\nx,0,5\ny,0,25\nz,0,75\n") ==
        "t.csv, line 2, column 3: the row has 3 fields, but the header on line 1 has 2");
  CHECK(table_error("a,b,note\nx,1,\ny,0,5,\n") ==
        "t.csv, line 3, column 4: the row has 4 fields, but the header on line 1 has 3");
  CHECK(table_error("a,b,note\ny,0,5,\nx,1,\n") ==
        "t.csv, line 3, column 4: the row has 3 fields, but line 2 has 4");
  CHECK(table_error("a,b\n1,\"2\n3,4\n") == "t.csv, line 2, column 'b': the quote is never closed");
  CHECK(table_error("a,b\n\"1\"x,2\n") ==
        "t.csv, line 2, column 'a': text follows the closing quote; write a quote inside quotes as "
        "\"\"");
}

TEST_CASE("An unclear layout is an error", "[table]") {
  const std::string_view either = "id;mass, kg\nA;1,5\n";
  CHECK(table_error(either) ==
        "t.csv: both ',' and ';' could be the delimiter; name it in a first line such as sep=;");
  CHECK(io::Table(either, "t.csv", {.required = {"id"}}).column("mass, kg").number(0) == 1.5);
  CHECK(io::Table(either, "t.csv", {.delimiter = ','}).names() == Texts{"id;mass", "kg"});

  CHECK(table_error("A,1,2\nid,x,y\nz,3,4\n", {.required = {"id"}}) ==
        "t.csv, line 1: data above the header; move the header to the top");
}

TEST_CASE("An absent or repeated column is an error", "[table]") {
  CHECK(table_error("Title\na,b\n1,2\n", {.required = {"id"}}) ==
        "t.csv, line 2: no column 'id' among 'a', 'b'");
  CHECK(table_error("id,b, ID\n1,2,3\n", {.required = {"id"}}) ==
        "t.csv, line 1: columns 1 and 3 are both named 'id'");
}

TEST_CASE("What is not text is refused", "[table]") {
  CHECK(table_error("") == "t.csv: empty");
  CHECK(table_error("\xEF\xBB\xBF \r\n,,\n") == "t.csv: empty");
  CHECK(table_error("PK\x03\x04rest") ==
        "t.csv: a workbook or an archive, not text; save the sheet as CSV");
  CHECK(table_error("\x1F\x8B\x08") == "t.csv: compressed; unpack it with gunzip");
  CHECK(table_error("a,b\n1,\0\n"s) ==
        "t.csv, line 2: binary data, not text; save the table as CSV in UTF-8");
  CHECK(table_error("\xEF\xBB\xBFx,y\n1,\xFC\n") ==
        "t.csv, line 2: not valid UTF-8; save the table as CSV in UTF-8");
  CHECK(table_error("\xFF\xFEx\0y"s) ==
        "t.csv, line 1: not valid UTF-16LE; save the table as CSV in UTF-8");
}

TEST_CASE("Limits hold exactly", "[table]") {
  CHECK(table_error("a,b\n1,2\n", {.max_bytes = 8, .max_columns = 2}) == "no error");
  CHECK(table_error("a,b\n1,2\n", {.max_bytes = 7}) == "t.csv: larger than the limit of 7 bytes");
  CHECK(table_error("a" + std::string(1'000'000, ',')) ==
        "t.csv, line 1, column 16385: more than the limit of 16384 columns");
  const std::string_view titled = "One\nTwo\na,b\n1,2\n";
  CHECK(table_error(titled, {.max_title_rows = 2}) == "no error");
  CHECK(table_error(titled, {.max_title_rows = 1}) ==
        "t.csv, line 3, column 2: the row has 2 fields, but the header on line 1 has 1");
}

TEST_CASE("Options out of range are the caller's error", "[table]") {
  const auto options =
      GENERATE(io::TableOptions{.delimiter = '"'}, io::TableOptions{.decimal_mark = ';'},
               io::TableOptions{.max_bytes = std::size_t{2} << 30},
               io::TableOptions{.max_title_rows = 1001});
  CHECK_THROWS_AS(io::Table("a\n", "t.csv", options), lakkos::InvalidArgument);
}

TEST_CASE("Files and pipes are read", "[table]") {
  const std::string_view bytes = "a,b\n1,2\n";
  const lakkos::test::TemporaryFile file(bytes);
  CHECK(io::read_table(file.path()).column("b").integer(0) == 2);
  CHECK(input_error([&] { return io::read_table(file.path(), {.max_bytes = 7}); }) ==
        file.path() + ": larger than the limit of 7 bytes");

  const auto through_pipe = [&](std::size_t max_bytes) -> std::string {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    REQUIRE(write(ends[1], bytes.data(), bytes.size()) == std::ssize(bytes));
    close(ends[1]);
    const auto path = "/dev/fd/" + std::to_string(ends[0]);
    const auto message = input_error(
        [&] { return io::read_table(path, {.max_bytes = max_bytes}).column("b").integer(0); });
    close(ends[0]);
    return message.starts_with(path) ? message.substr(path.size()) : message;
  };
  CHECK(through_pipe(8) == "no error");
  CHECK(through_pipe(7) == ": larger than the limit of 7 bytes");
}

TEST_CASE("A path that cannot be read is an error", "[table]") {
  const auto folder = std::filesystem::temp_directory_path();
  CHECK(input_error([&] { return io::read_table(folder); }) ==
        folder.string() + ": cannot be read: Is a directory");
  CHECK(input_error([] { return io::read_table("no/such.csv"); }) ==
        "no/such.csv: cannot be read: No such file or directory");
}
