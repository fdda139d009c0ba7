#pragma once

// The constants of the proof in docs/privacy-proof.md.
namespace lakkos::privacy::detail {

/// The variance, in grid steps squared, that rounding uses up and that earns no privacy.
inline constexpr double rounding_variance = 8;

/// The least scale of one rank's share of the noise, in grid steps.
inline constexpr double least_share_scale = 4;

/// What each draw may add to the total variation from a rounded continuous Gaussian mechanism.
inline constexpr double draw_error = 0x1p-160;

}  // namespace lakkos::privacy::detail
