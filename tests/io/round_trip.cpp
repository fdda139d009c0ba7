#include <fmt/format.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <lakkos/io/table.hpp>
#include <random>
#include <string>
#include <vector>

namespace io = lakkos::io;

namespace {

template <class T>
T pick(std::mt19937& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

// Text is built in Latin-1, from which each encoding follows without the code under test.
std::string latin1_to_utf8(const std::string& text) {
  std::string bytes;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (code >= 0x80) bytes += static_cast<char>(0xC0 | code >> 6);
    bytes += static_cast<char>(code >= 0x80 ? 0x80 | (code & 0x3F) : code);
  }
  return bytes;
}

std::string in_any_encoding(const std::string& text, std::mt19937& random) {
  const bool marked = pick(random, {false, true});
  const int encoding = pick(random, {0, 1, 2, 3});
  if (encoding == 0) return text;
  if (encoding == 1) return (marked ? "\xEF\xBB\xBF" : "") + latin1_to_utf8(text);
  std::string bytes;
  if (marked) bytes = encoding == 2 ? "\xFF\xFE" : "\xFE\xFF";
  for (const char c : text) bytes += encoding == 2 ? std::string{c, 0} : std::string{0, c};
  return bytes;
}

struct Dialect {
  explicit Dialect(std::mt19937& random)
      : delimiter(pick(random, {',', ';', '\t'})),
        decimal_mark(pick(random, {'.', ','})),
        quote_all(pick(random, {false, true})),
        padding(pick(random, {"", " "})),
        line_end(pick(random, {"\n", "\r\n", "\r"})) {}

  [[nodiscard]] std::string number(double value) const {
    auto text = fmt::format("{}", value);
    std::replace(text.begin(), text.end(), '.', decimal_mark);
    return text;
  }

  [[nodiscard]] std::string line(const std::vector<std::string>& cells) const {
    std::string text;
    for (const auto& cell : cells) {
      const std::string special{delimiter, '"', '\r', '\n'};
      const char* quote = quote_all || cell.find_first_of(special) != std::string::npos ? "\"" : "";
      text += padding + quote;
      for (const char c : cell) text.append(c == '"' ? 2 : 1, c);
      text += quote + padding + delimiter;
    }
    text.pop_back();
    return text + line_end;
  }

  char delimiter;
  char decimal_mark;
  bool quote_all;
  std::string padding;
  std::string line_end;
};

std::string random_note(std::mt19937& random) {
  std::string note = pick(random, {"a", "\"", "\xE9", ";"});
  for (auto size = random() % 6; size > 0; --size) {
    note += pick(random, {',', ';', '\t', '"', '\n', '\r', ' ', '0', '\xFC'});
  }
  return note + 'z';
}

}  // namespace

TEST_CASE("A random table in a random dialect reads back the same", "[table][property]") {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    const Dialect dialect(random);
    std::string text;
    if (random() % 8 == 0) text += fmt::format("sep={}{}", dialect.delimiter, dialect.line_end);
    for (auto titles = random() % 3; titles > 0; --titles) {
      text += random() % 2 == 0 ? dialect.line({"Results, week 3; final"})
                                : dialect.line({"Printed", "2024", ""});
    }
    text += dialect.line({pick(random, {"id", "ID"}), "Note", "value"});

    std::vector<std::string> notes(1 + random() % 8);
    std::vector<double> values;
    for (auto& note : notes) {
      if (random() % 4 == 0) text += random() % 2 == 0 ? dialect.line_end : dialect.line({"", ""});
      const auto digits = static_cast<double>(random());
      values.push_back(std::ldexp(digits, -static_cast<int>(random() % 100)));
      note = random_note(random);
      text +=
          dialect.line({fmt::format("{:03}", values.size()), note, dialect.number(values.back())});
    }

    io::TableOptions options;
    if (random() % 2 == 0) options.required = {"id"};
    CAPTURE(seed, latin1_to_utf8(text), options.required);
    const io::Table table(in_any_encoding(text, random), "t.csv", options);
    REQUIRE(table.rows() == notes.size());
    for (std::size_t row = 0; row < notes.size(); ++row) {
      REQUIRE(table.column("id").text(row) == fmt::format("{:03}", row + 1));
      REQUIRE(table.column("note").text(row) == latin1_to_utf8(notes[row]));
      REQUIRE(table.column("value").number(row) == values[row]);
    }
  }
}

TEST_CASE("Random numbers without a header read back the same", "[table][property]") {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    const Dialect dialect(random);
    const std::size_t width = 2 + random() % 4;
    std::vector<double> values(width * (1 + random() % 8));
    std::vector<std::string> cells;
    std::string text;
    for (auto& value : values) {
      value = std::ldexp(static_cast<double>(random()), -static_cast<int>(random() % 100));
      cells.push_back(dialect.number(value));
      if (cells.size() < width) continue;
      text += dialect.line(cells) + (random() % 4 == 0 ? dialect.line_end : "");
      cells.clear();
    }

    CAPTURE(seed, text);
    const io::Table table(in_any_encoding(text, random), "t.csv",
                          {.decimal_mark = dialect.decimal_mark, .header = false});
    REQUIRE(table.names().size() == width);
    REQUIRE(table.rows() * width == values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      REQUIRE(table.column(i % width).number(i / width) == values[i]);
    }
  }
}
