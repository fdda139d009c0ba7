#pragma once

#include <vector>

extern std::vector<float> gradient;
