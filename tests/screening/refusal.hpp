#pragma once

#include <lakkos/core/error.hpp>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_exception.hpp>

/// Checks that a call throws `InvalidArgument` with exactly this message.
#define CHECK_REFUSED(message, ...) \
  CHECK_THROWS_MATCHES((__VA_ARGS__), lakkos::InvalidArgument, Catch::Matchers::Message(message))
