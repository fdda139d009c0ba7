#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

// Test statistics as standard scores: about normal when all is well.
namespace lakkos::test {

inline double normal_cdf(double x) { return 0.5 * std::erfc(-x / std::sqrt(2.0)); }

/// Of the mean square, for values that should be normal about 0 with this deviation.
template <class T>
double variance_score(const std::vector<T>& values, double deviation) {
  double squares = 0;
  for (const T value : values) squares += std::pow(static_cast<double>(value) / deviation, 2);
  const auto n = static_cast<double>(values.size());
  return (squares - n) / std::sqrt(2 * n);
}

/// Of the correlation of two series that should be independent about 0.
template <class T>
double correlation_score(const std::vector<T>& a, const std::vector<T>& b) {
  double products = 0;
  double squares = 0;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    const double product = static_cast<double>(a[i]) * static_cast<double>(b[i]);
    products += product;
    squares += product * product;
  }
  return products / std::sqrt(squares);
}

/// Of Pearson's chi-squared. Cells that expect little are merged with the next.
inline double fit_score(const std::vector<double>& counts, const std::vector<double>& expected) {
  double chi = 0;
  double cells = -1;
  double seen = 0;
  double due = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    seen += counts[i];
    due += expected[i];
    if (due < 20 && i + 1 < counts.size()) continue;
    chi += (seen - due) * (seen - due) / std::max(due, 1.0);
    ++cells;
    seen = due = 0;
  }
  const double spread = 2 / (9 * cells);  // Wilson and Hilferty's transform
  return (std::cbrt(chi / cells) - 1 + spread) / std::sqrt(spread);
}

}  // namespace lakkos::test
