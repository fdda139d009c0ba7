#pragma once

#include "support/report.hpp"

namespace lakkos::bench {

struct Settings {
  int subjects = 26;
  int scan_subjects = 18;
  int large_subjects = 30;
  int rounds = 9;
};

void kernels(const Settings& settings, Report& report);
void scan(const Settings& settings, Report& report);
void large(const Settings& settings, Report& report);
void threads(const Settings& settings, Report& report);
void rules(const Settings& settings, Report& report);
void batch(const Settings& settings, Report& report);

}  // namespace lakkos::bench
