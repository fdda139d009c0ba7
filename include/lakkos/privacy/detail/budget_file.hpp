#pragma once

#include <lakkos/core/error.hpp>
#include <lakkos/privacy/detail/budget_records.hpp>
#include <lakkos/sys/atomic_file.hpp>
#include <lakkos/sys/journal.hpp>

#include <sys/stat.h>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

namespace lakkos::privacy::detail {

/// A budget's journal, which is never made by opening it, and is written only under its own name.
class BudgetFile {
 public:
  /// The terms arrive with the name, so a crash leaves no file or a whole one.
  static void create(const std::filesystem::path& path, const Terms& terms) {
    if (!sys::detail::existing_file(path)) {  // looked at first, as solving takes a while
      const auto record = terms_record(Tariff::settle(terms));
      if (sys::create_file(path, sys::detail::new_journal(budget_kind, budget_version, record))) {
        return;
      }
    }
    throw InputError(path.string() + " exists already, and a budget is never overwritten");
  }

  explicit BudgetFile(const std::filesystem::path& path)
      : name_(path.string()), journal_(open(path)), place_(std::filesystem::absolute(path)) {
    if (::stat(place_.c_str(), &identity_) != 0) sys::detail::fail_to("open", path);
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  [[nodiscard]] StoredBudget read() const {
    return parse_budget(journal_.contents().records, name_);
  }

  /// The journal follows a file that is renamed, but the next run opens whatever has the name.
  void append(std::string_view record) {
    sys::detail::Status now{};
    if (::stat(place_.c_str(), &now) != 0 || now.st_dev != identity_.st_dev ||
        now.st_ino != identity_.st_ino) {
      throw InputError(name_ + " was moved, replaced or removed while the budget was open");
    }
    journal_.append(record);
  }

 private:
  static sys::Journal open(const std::filesystem::path& path) {
    try {
      return {path, {.kind = std::string(budget_kind), .version = budget_version, .create = false}};
    } catch (const sys::SystemError& error) {
      if (error.code() != std::errc::no_such_file_or_directory) throw;
      throw InputError("there is no budget at " + path.string() +
                       ", and a budget is never made implicitly: create it once, and keep it");
    }
  }

  std::string name_;
  sys::Journal journal_;
  std::filesystem::path place_;  // absolute, as the program may change its working folder
  sys::detail::Status identity_{};
};

}  // namespace lakkos::privacy::detail
