#include <fcntl.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <lakkos/io/progress.hpp>
#include <string>

namespace io = lakkos::io;
using namespace std::chrono_literals;

namespace {

/// What a terminal of this kind receives while work goes through 1, 2 and 4 steps of `total`.
std::string progress_on(const char* kind, std::uint64_t total, io::ProgressOptions options) {
  setenv("TERM", kind, 1);
  const int screen = posix_openpt(O_RDWR | O_NOCTTY);
  if (screen < 0) SKIP("this system has no pseudo-terminals");
  REQUIRE(grantpt(screen) == 0);
  REQUIRE(unlockpt(screen) == 0);
  options.stream = fdopen(open(ptsname(screen), O_WRONLY | O_NOCTTY), "w");
  REQUIRE(options.stream != nullptr);
  {
    io::Progress progress("work", total, options);
    for (const unsigned done : {1U, 2U, 4U}) progress.set(done);
  }
  REQUIRE(std::fputs("$", options.stream) >= 0);
  REQUIRE(std::fflush(options.stream) == 0);

  std::string seen;
  for (char c = 0; read(screen, &c, 1) == 1 && c != '$';) seen += c;
  REQUIRE(std::fclose(options.stream) == 0);
  close(screen);
  return seen;
}

}  // namespace

TEST_CASE("Progress is redrawn in place, then cleared", "[progress]") {
  CHECK(progress_on("xterm", 3, {.delay = 0ms, .interval = 0ms}) ==
        "\rwork: 1/3 (33%)\x1b[K\rwork: 2/3 (66%)\x1b[K\rwork: 3/3 (100%)\x1b[K\r\x1b[K");
  CHECK(progress_on("xterm", 0, {.delay = 0ms, .interval = 24h}) == "\rwork: 1\x1b[K\r\x1b[K");
}

TEST_CASE("Short work shows no progress", "[progress]") {
  CHECK(progress_on("xterm", 3, {.delay = 24h}).empty());
}

TEST_CASE("Progress stays out of files and dumb terminals", "[progress]") {
  CHECK(progress_on("dumb", 3, {.delay = 0ms}).empty());

  setenv("TERM", "xterm", 1);
  std::FILE* file = std::tmpfile();
  REQUIRE(file != nullptr);
  io::Progress("work", 3, {.delay = 0ms, .stream = file}).set(1);
  CHECK(std::ftell(file) == 0);
  CHECK(std::fclose(file) == 0);
}
