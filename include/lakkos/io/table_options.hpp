#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace lakkos::io {

struct TableOptions {
  /// Columns that must be there. They also mark the header, which is surer than telling it from
  /// a title by its shape, so name at least one if you can.
  std::vector<std::string> required{};

  /// ',', ';', '\t' or '|'; or 0 to follow a `sep=` line, and else to detect one of the first
  /// three.
  char delimiter = 0;

  /// '.' or ',', which settles numbers such as 1,234; or 0 to go by the table's other numbers.
  char decimal_mark = 0;

  /// A longer input is refused. It can be raised to 1 GiB.
  std::size_t max_bytes = std::size_t{256} << 20;

  /// A row with more fields is refused. The default is the width of an Excel sheet.
  std::size_t max_columns = 16'384;

  /// How many rows, not counting blank ones, may stand above the header. At most 1,000.
  std::size_t max_title_rows = 100;

  /// Without a header every row is data, and the columns have no names: ask for them by position.
  bool header = true;
};

}  // namespace lakkos::io
