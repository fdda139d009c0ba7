// Reads a table of samples, from a file or from the text below, and prints their risks.

#include <fmt/format.h>

#include <cstddef>
#include <cstdio>
#include <exception>
#include <lakkos/io.hpp>

namespace io = lakkos::io;

// Synthetic, and untidy on purpose: a title, semicolons, a decimal comma, a percentage.
constexpr auto built_in = R"(Samples of week 3;;

ID ;Risk;Note
007;0,05;"fever; cough"
008;12%;
009;0,003;contact of 007
)";

int main(int argc, char** argv) {
  try {
    const io::TableOptions options{.required = {"id", "risk"}};
    const auto table =
        argc > 1 ? io::read_table(argv[1], options) : io::Table(built_in, "built-in", options);

    const auto ids = table.column("id").ids();
    const auto risks = table.column("risk");
    double expected = 0;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      const double risk = risks.probability(row);
      fmt::print("{}  {}\n", ids[row], risk);
      expected += risk;
    }
    fmt::print("{} samples, {:.3f} expected positives\n", table.rows(), expected);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hello_io: %s\n", error.what());
    return 1;
  }
}
