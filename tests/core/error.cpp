#include <lakkos/core/detail/require.hpp>
#include <lakkos/core/error.hpp>

#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <exception>
#include <locale>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace lakkos::test {
namespace {

static_assert(std::is_nothrow_copy_constructible_v<InvalidArgument>);
static_assert(std::is_nothrow_copy_constructible_v<OutOfMemory>);

template <class Handler, class Thrown>
std::string caught_as(const Thrown& thrown) {
  try {
    throw thrown;
  } catch (const Handler& error) {
    return error.what();
  }
}

template <class Standard, class Thrown>
void check_handlers(const Thrown& thrown) {
  CHECK(caught_as<Standard>(thrown) == "the cause");
  CHECK(caught_as<std::exception>(thrown) == "the cause");
  CHECK(caught_as<Error>(thrown) == "the cause");
}

struct DecimalComma : std::numpunct<char> {
 protected:
  char do_decimal_point() const override { return ','; }
};

TEST_CASE("each error is a lakkos::Error and the standard exception that fits") {
  check_handlers<std::invalid_argument>(InvalidArgument("the cause"));
  check_handlers<std::runtime_error>(InputError("the cause"));
  check_handlers<std::bad_alloc>(OutOfMemory("the cause", 0x1p70));
  CHECK(OutOfMemory("the cause", 0x1p70).bytes_needed() == 0x1p70);
}

TEST_CASE("require throws its parts as one message") {
  CHECK_NOTHROW(detail::require(true, "unused"));
  CHECK_THROWS_AS(detail::require(false, "refused"), InvalidArgument);
  CHECK(detail::message("needs ", 3, " of ", 0.1, " and ", 0x1p40) ==
        "needs 3 of 0.1 and 1099511627776");
}

TEST_CASE("messages ignore the program's locale") {
  const std::locale previous = std::locale::global({std::locale::classic(), new DecimalComma});
  const std::string text = detail::message(1.5);
  std::locale::global(previous);
  CHECK(text == "1.5");
}

TEST_CASE("a probability is from 0 to 1") {
  for (const double value : {0.0, 1e-320, 1.0}) CHECK(detail::is_probability(value));
  for (const double value : {-1e-320, std::nextafter(1.0, 2.0), std::nan("")}) {
    CHECK_FALSE(detail::is_probability(value));
  }
}

}  // namespace
}  // namespace lakkos::test
