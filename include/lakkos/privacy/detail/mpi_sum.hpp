#pragma once

#include <lakkos/privacy/budget.hpp>
#include <lakkos/privacy/detail/engine.hpp>
#include <lakkos/privacy/detail/loops.hpp>
#include <lakkos/privacy/detail/mpi_call.hpp>
#include <lakkos/privacy/generator.hpp>
#include <lakkos/privacy/mechanism.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

namespace lakkos::privacy::detail {

/// An `Engine` and its `Meter` behind MPI's untyped buffers. Values are floats or doubles, by their
/// `bytes`.
class MpiSum {
 public:
  /// The most values in one piece. It stays in cache from its noise to its decoding.
  static constexpr std::size_t piece_size = std::size_t{1} << 18;

  MpiSum(const EngineSetup& setup, Meter meter)
      : size_(setup.size), calibration_(setup.calibration), meter_(std::move(meter)) {}
  MpiSum(const MpiSum&) = delete;
  MpiSum& operator=(const MpiSum&) = delete;
  virtual ~MpiSum() = default;

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const Calibration& calibration() const { return calibration_; }
  [[nodiscard]] std::size_t word_bytes() const { return calibration_.bits == 32 ? 4 : 8; }
  [[nodiscard]] MPI_Datatype word_type() const {
    return calibration_.bits == 32 ? MPI_UINT32_T : MPI_UINT64_T;
  }
  [[nodiscard]] Meter& meter() { return meter_; }

  /// With null values, this rank sends only its noise and masks, and no rank decodes.
  virtual void begin(const void* values, int bytes) = 0;
  virtual std::span<std::byte> encode(const void* values, int bytes, Piece piece) = 0;

  /// False, with `values` untouched, if a rank began without any.
  virtual bool decode(void* values, int bytes, Piece piece) = 0;

 private:
  std::size_t size_;
  Calibration calibration_;
  Meter meter_;
};

template <NoiseInteger Int, Generator G>
class MpiSumOf final : public MpiSum {
 public:
  MpiSumOf(const EngineSetup& setup, Meter meter)
      : MpiSum(setup, std::move(meter)), engine_(Loops{}, setup) {}

  void begin(const void* values, int bytes) override {
    const Status<Word> status{.other = values == nullptr ? 1U : 0U};
    if (bytes == sizeof(float)) {
      engine_.begin(Loops{}, static_cast<const float*>(values), status);
    } else {
      engine_.begin(Loops{}, static_cast<const double*>(values), status);
    }
  }

  std::span<std::byte> encode(const void* values, int bytes, Piece piece) override {
    return std::as_writable_bytes(
        bytes == sizeof(float)
            ? engine_.encode(Loops{}, static_cast<const float*>(values), piece)
            : engine_.encode(Loops{}, static_cast<const double*>(values), piece));
  }

  bool decode(void* values, int bytes, Piece piece) override {
    if (bytes == sizeof(float)) {
      engine_.decode(Loops{}, static_cast<float*>(values), piece);
    } else {
      engine_.decode(Loops{}, static_cast<double*>(values), piece);
    }
    return engine_.status(Loops{}).refusals() == 0;
  }

 private:
  using Word = typename Engine<Int, G>::Word;

  Engine<Int, G> engine_;
};

template <Generator G>
std::shared_ptr<MpiSum> make_mpi_sum(const EngineSetup& setup, Meter meter) {
  if (setup.calibration.bits == 32) {
    return std::make_shared<MpiSumOf<std::int32_t, G>>(setup, std::move(meter));
  }
  return std::make_shared<MpiSumOf<std::int64_t, G>>(setup, std::move(meter));
}

}  // namespace lakkos::privacy::detail
