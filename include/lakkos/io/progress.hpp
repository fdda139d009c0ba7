#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

namespace lakkos::io {

struct ProgressOptions {
  /// Work that ends sooner shows nothing.
  std::chrono::milliseconds delay{500};
  /// The least time from one drawing to the next.
  std::chrono::milliseconds interval{100};
  /// It must stay open while the `Progress` lives.
  std::FILE* stream = stderr;
};

/// A line such as "screening: 1200/3995 (30%)", redrawn in place and cleared on destruction.
///
/// Nothing is written unless the stream is a terminal. Use it from one thread at a time.
class Progress {
 public:
  /// A `total` of 0 means that it is unknown, and only the count is shown.
  Progress(std::string_view label, std::uint64_t total, const ProgressOptions& options = {})
      : label_(label),
        total_(total),
        options_(options),
        due_(Clock::now() + options.delay),
        enabled_(is_terminal(options.stream)) {}

  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  Progress(Progress&&) = delete;
  Progress& operator=(Progress&&) = delete;

  ~Progress() {
    if (shown_) write("\r\x1b[K");
  }

  /// Reports how much is done in all. Between drawings it costs one look at the clock.
  void set(std::uint64_t done) {
    if (!enabled_) return;
    const auto now = Clock::now();
    if (now < due_) return;
    due_ = now + options_.interval;
    shown_ = true;
    // A line that wrapped could not be redrawn, so the label is cut short.
    write(fmt::format("\r{:.40}: {}\x1b[K", label_, amount(done)));
  }

 private:
  using Clock = std::chrono::steady_clock;

  static bool is_terminal(std::FILE* stream) {
    const char* kind = std::getenv("TERM");
    return isatty(fileno(stream)) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
  }

  [[nodiscard]] std::string amount(std::uint64_t done) const {
    if (total_ == 0) return std::to_string(done);
    done = std::min(done, total_);
    const double percent = 100 * static_cast<double>(done) / static_cast<double>(total_);
    return fmt::format("{}/{} ({}%)", done, total_, static_cast<int>(percent));
  }

  // A terminal that has gone away is no reason to stop the work.
  void write(std::string_view text) const noexcept {
    static_cast<void>(std::fwrite(text.data(), 1, text.size(), options_.stream));
    static_cast<void>(std::fflush(options_.stream));
  }

  std::string label_;
  std::uint64_t total_;
  ProgressOptions options_;
  Clock::time_point due_;
  bool enabled_;
  bool shown_ = false;
};

}  // namespace lakkos::io
