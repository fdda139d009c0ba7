#pragma once

#include <lakkos/core/detail/require.hpp>
#include <lakkos/core/error.hpp>
#include <lakkos/sys/atomic_file.hpp>
#include <lakkos/sys/detail/file.hpp>
#include <lakkos/sys/detail/journal_text.hpp>
#include <lakkos/sys/error.hpp>

#include <sys/file.h>
#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lakkos::sys {

struct JournalOptions {
  /// What the records are about, such as "budget": 1 to 64 ASCII characters without spaces. A
  /// journal of another kind is refused.
  std::string kind{};

  /// The version of your records, from 1. A new journal gets it, and a later one is refused.
  int version = 1;

  /// A longer file is refused, and so is an append that would make one.
  std::size_t max_bytes = std::size_t{1} << 30;

  /// Whether a `Journal` creates a missing file. If not, that is a `SystemError`.
  bool create = true;
};

/// What a journal holds.
struct JournalContents {
  std::vector<std::string> records;  ///< oldest first; record i stands on line i + 2
  int version = 0;                   ///< the one that the journal was created with
  std::size_t torn_bytes = 0;        ///< of an unfinished last record, which is left out
};

namespace detail {

inline void check(const JournalOptions& options) {
  using lakkos::detail::require;
  require(is_kind(options.kind), "a journal's kind is 1 to 64 ASCII characters without spaces");
  require(options.version >= 1, "a journal's version is ", options.version, ", not 1 or more");
}

inline std::string journal_text(const File& file, const std::filesystem::path& path,
                                std::size_t max_bytes) {
  Status status{};
  if (::fstat(file.descriptor(), &status) != 0) fail_to("read", path);
  if (!S_ISREG(status.st_mode)) throw InputError(path.string() + ": not a regular file");
  if (std::cmp_greater(status.st_size, max_bytes)) {
    throw InputError(path.string() + ": larger than the limit of " + std::to_string(max_bytes) +
                     " bytes");
  }
  std::string text(static_cast<std::size_t>(status.st_size), '\0');
  if (!file.read(text)) fail_to("read", path);
  return text;
}

/// The bytes of a journal that holds one record.
inline std::string new_journal(std::string_view kind, int version, std::string_view record) {
  const auto header = journal_header(kind, version);
  const auto earlier = crc32(std::string_view(header).substr(checksum_width));
  return header + journal_line(record, line_checksum(record, earlier));
}

inline JournalContents contents_of(Scan&& scan, std::size_t size) {
  return {std::move(scan.records), scan.version, size - std::min(size, scan.end)};
}

}  // namespace detail

/// Reads a journal without locking or changing it, so a writer may be at work. The record that it
/// is appending may show as torn, or as whole before it is durable.
///
/// Throws `InputError` if the file is damaged, foreign, too new or too large, and `SystemError` if
/// it cannot be read.
[[nodiscard]] inline JournalContents read_journal(const std::filesystem::path& path,
                                                  const JournalOptions& options) {
  detail::check(options);
  const detail::File file(path, O_RDONLY | O_NONBLOCK);  // or opening a pipe would hang
  if (!file.is_open()) detail::fail_to("read", path);
  const auto text = detail::journal_text(file, path, options.max_bytes);
  return detail::contents_of(
      detail::scan_journal(text, path.string(), options.kind, options.version), text.size());
}

/// The one writer of an append-only file of checksummed records, each a line of text.
///
/// It holds a lock until it is destroyed or its process ends. Use it from one thread at a time.
class Journal {
 public:
  /// Opens the journal at `path`, or creates it, and cuts off a torn last record.
  ///
  /// Throws `Busy` if another `Journal` has it open, and otherwise as `read_journal` and
  /// `create_file` do. A file that is refused is not changed.
  Journal(std::filesystem::path path, const JournalOptions& options)
      : path_(std::move(path)), max_bytes_(options.max_bytes) {
    detail::check(options);
    if (options.create) create_file(path_, detail::journal_header(options.kind, options.version));
    file_ = detail::File(path_, O_RDWR);
    if (!file_.is_open()) detail::fail_to("open", path_);
    if (::flock(file_.descriptor(), LOCK_EX | LOCK_NB) != 0) {
      if (errno == EWOULDBLOCK) throw Busy(path_.string() + " is in use by another writer");
      detail::fail_to("lock", path_);
    }

    const auto text = detail::journal_text(file_, path_, max_bytes_);
    auto scan = detail::scan_journal(text, path_.string(), options.kind, options.version);
    size_ = scan.end;
    checksum_ = scan.checksum;
    contents_ = detail::contents_of(std::move(scan), text.size());

    // The last writer may have died before its sync, and our caller is about to act on its record.
    const bool mended = (text.size() <= size_ || file_.truncate(size_)) &&
                        (text.size() >= size_ || file_.write_at(text.size(), "\n"));
    if (!mended || !file_.sync() || !detail::sync_name(detail::follow_links(path_))) {
      detail::fail_to("write", path_);
    }
  }

  /// What was found on opening, and the records appended since.
  [[nodiscard]] const JournalContents& contents() const { return contents_; }

  /// Adds a record, and returns once it would survive a power cut. A crash before then leaves all
  /// of it or none.
  ///
  /// Throws `InvalidArgument` if it holds a line feed or passes `max_bytes`, `InputError` if the
  /// file was changed behind our back, and `SystemError` if it cannot be written.
  void append(std::string_view record) {
    using lakkos::detail::require;
    require(record.find('\n') == std::string_view::npos, "a record cannot hold a line feed");
    const auto checksum = detail::line_checksum(record, checksum_);
    const auto line = detail::journal_line(record, checksum);
    require(size_ + line.size() <= max_bytes_, path_.string(), " would pass its limit of ",
            max_bytes_, " bytes");
    require_unchanged();

    contents_.records.emplace_back(record);  // first, since it can throw
    if (!write(line)) {
      const int cause = errno;
      contents_.records.pop_back();
      static_cast<void>(file_.truncate(size_) && file_.sync());
      errno = cause;
      detail::fail_to("append to", path_);
    }
    size_ += line.size();
    checksum_ = checksum;
  }

 private:
  void require_unchanged() const {
    detail::Status status{};
    if (::fstat(file_.descriptor(), &status) != 0) detail::fail_to("append to", path_);
    if (status.st_nlink == 0 || std::cmp_not_equal(status.st_size, size_)) {
      throw InputError(path_.string() + " was changed or removed while it was open");
    }
  }

  // A power cut can keep a later sector and lose an earlier one, and an unsound line that ends in a
  // line feed counts as damage. So that byte waits for the rest, unless they share a sector.
  [[nodiscard]] bool write(std::string_view line) const {
    constexpr std::size_t sector = 512;
    const std::size_t last = line.size() - 1;
    if (size_ % sector + last < sector) return file_.write_at(size_, line) && file_.sync();
    return file_.write_at(size_, line.substr(0, last)) && file_.sync() &&
           file_.write_at(size_ + last, "\n") && file_.sync();
  }

  std::filesystem::path path_;
  std::size_t max_bytes_;
  detail::File file_;
  JournalContents contents_;
  std::size_t size_ = 0;
  std::uint32_t checksum_ = 0;
};

}  // namespace lakkos::sys
