// The kernels of examples/kernels/, against their formulas in double precision.

#include <cmath>
#include <random>

#include "reference/array.h"
#include "test/support/harness.h"

namespace hipkiln::test {
namespace {

class ExampleKernels : public OnEachBackend {
 protected:
  // Multiples of 1/32 from -2 to 2, which every float dtype holds, as it does the sum of two.
  Values reals(std::size_t count) {
    Values values = integers(count, 129);
    for (double& value : values) value = (value - 64) / 32;
    return values;
  }

  Values integers(std::size_t count, unsigned limit) {
    Values values(count);
    for (double& value : values) value = static_cast<double>(random_() % limit);
    return values;
  }

  static void expect_near(const Values& found, const Values& wanted, std::string_view dtype) {
    ASSERT_EQ(found.size(), wanted.size());
    double typical = 0;
    for (const double value : wanted)
      typical += std::abs(value) / static_cast<double>(wanted.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      const auto rounding = reference::unit_in_last_place(parse_dtype(dtype), std::abs(wanted[i]));
      ASSERT_NEAR(found[i], wanted[i], rounding + 2e-5 * (typical + std::abs(wanted[i]))) << i;
    }
  }

  static double rms_scale(const double* row, int n, double eps) {
    double squares = 0;
    for (int j = 0; j < n; ++j) squares += row[j] * row[j];
    return 1 / std::sqrt(squares / n + eps);
  }

 private:
  std::mt19937 random_{1};
};
HIPKILN_ON_EACH_BACKEND_AND_WAVE(ExampleKernels);

TEST_P(ExampleKernels, RmsNorm) {
  constexpr int kRows = 3;
  constexpr int kN = 4096;
  const Values x = reals(2 * kN * kRows - kN);
  const Values weight = reals(kN);
  Values y;
  for (int row = 0; row < kRows; ++row) {
    const double scale = rms_scale(&x[2 * kN * row], kN, 1e-5);
    for (int j = 0; j < kN; ++j) y.push_back(x[2 * kN * row + j] * scale * weight[j]);
  }
  const char* problem = "rms_norm x=bf16:3x4096:8192,1 weight=bf16:4096 eps=1e-5";
  expect_near(run_values(engine(), problem, {x, weight}).at(0), y, "bf16");
}

TEST_P(ExampleKernels, AddRmsNorm) {
  for (const auto& [dtype, n, has_bias] : {std::tuple{"bf16", 2048, false}, {"f32", 1031, true}}) {
    std::vector<Values> inputs{reals(6 * n), reals(6 * n), reals(n)};
    const Values bias = has_bias ? inputs.emplace_back(reals(n)) : Values(n);
    Values sum;
    Values y;
    for (int i = 0; i < 6 * n; ++i) sum.push_back(inputs[0][i] + inputs[1][i]);
    for (int row = 0; row < 6; ++row) {
      const double scale = rms_scale(&sum[row * n], n, 0.25);
      for (int j = 0; j < n; ++j) y.push_back(sum[row * n + j] * scale * inputs[2][j] + bias[j]);
    }
    const std::string problem =
        fmt::format("add_rms_norm x={0}:2x3x{1} residual={0}:2x3x{1} weight={0}:{1} eps=0.25",
                    dtype, n) +
        (has_bias ? fmt::format(" bias={}:{}", dtype, n) : "");
    const std::vector<Values> found = run_values(engine(), problem, inputs);
    expect_near(found.at(0), y, dtype);
    EXPECT_EQ(found.at(1), sum);
  }
}

TEST_P(ExampleKernels, AddRmsNormBackward) {
  for (const auto& [dtype, rows, n, has_bias] :
       {std::tuple{"f32", 600, 37, true}, {"f16", 3, 1100, false}, {"f32", 0, 37, true}}) {
    const std::vector<Values> inputs{reals(rows * n), reals(rows * n), reals(rows * n), reals(n)};
    const Values& grad_y = inputs[0];
    const Values& sum = inputs[2];
    const Values& weight = inputs[3];
    std::vector<Values> wanted{inputs[1], Values(n), Values(n)};
    for (int start = 0; start < rows * n; start += n) {
      const double scale = rms_scale(&sum[start], n, 1e-6);
      double dot = 0;
      for (int j = 0; j < n; ++j) dot += grad_y[start + j] * weight[j] * sum[start + j];
      for (int j = 0, i = start; j < n; ++j, ++i) {
        wanted[0][i] += scale * grad_y[i] * weight[j] - sum[i] * dot * std::pow(scale, 3) / n;
        wanted[1][j] += grad_y[i] * sum[i] * scale;
        wanted[2][j] += grad_y[i];
      }
    }
    const std::string problem =
        fmt::format(
            "add_rms_norm.backward grad_y={0}:{1}x{2} grad_sum={0}:{1}x{2} sum={0}:{1}x{2} "
            "weight={0}:{2}",
            dtype, rows, n) +
        (has_bias ? fmt::format(" grad_bias={}:{}", dtype, n) : "");
    const std::vector<Values> found = run_values(engine(), problem, inputs);
    ASSERT_EQ(found.size(), has_bias ? 3 : 2);
    for (std::size_t i = 0; i < found.size(); ++i) expect_near(found[i], wanted[i], dtype);
  }
}

TEST_P(ExampleKernels, MaskedSoftmax) {
  for (const auto& [dtype, keys] : {std::pair{"f16", 1024}, {"f32", 13}}) {
    const Values x = reals(2 * 3 * 2 * keys);
    Values mask = integers(2 * 2 * keys, 2);
    std::fill_n(mask.begin(), keys, 1);
    Values y(x.size());
    for (int row = 0; row < 2 * 3 * 2; ++row) {
      const double* hidden = &mask[(row / 6 * 2 + row % 2) * keys];
      double* scores = &y[row * keys];
      double total = 0;
      for (int j = 0; j < keys; ++j) {
        total += scores[j] = hidden[j] != 0 ? 0 : std::exp(2 * x[row * keys + j]);
      }
      for (int j = 0; j < keys && total > 0; ++j) scores[j] /= total;
    }
    const std::string problem =
        fmt::format("masked_softmax x={0}:2x3x2x{1} mask=bool:2x2x{1} scale=2", dtype, keys);
    expect_near(run_values(engine(), problem, {x, mask}).at(0), y, dtype);
  }
}

TEST_P(ExampleKernels, RotaryTurnsQAndKWithinFusedQkv) {
  // A token has 20 heads of q, 4 of k and 4 of v, each of 48 elements.
  constexpr int kHalf = 24;
  constexpr int kToken = 28 * 2 * kHalf;
  const Values qkv = reals(3 * kToken);
  const Values cos = reals(5 * kHalf);
  const Values sin = reals(5 * kHalf);
  const std::array<std::int64_t, 3> positions{4, 0, 2};
  Values wanted = qkv;
  for (int pair = 0; pair < 3 * 24 * kHalf; ++pair) {
    const int token = pair / kHalf / 24;
    const int i = token * kToken + pair / kHalf % 24 * 2 * kHalf + pair % kHalf;
    const std::int64_t angle = positions.at(token) * kHalf + pair % kHalf;
    wanted[i] = qkv[i] * cos[angle] - qkv[i + kHalf] * sin[angle];
    wanted[i + kHalf] = qkv[i + kHalf] * cos[angle] + qkv[i] * sin[angle];
  }

  Device& device = engine().device();
  const auto upload = [&](const auto& values) {
    Device::Memory memory = device.allocate(values.size() * sizeof values[0]);
    device.copy(memory.get(), values.data(), values.size() * sizeof values[0]);
    return memory;
  };
  const auto floats = [](const Values& values) {
    return std::vector<float>(values.begin(), values.end());
  };
  std::vector<float> found = floats(qkv);
  const std::array memory{upload(found), upload(positions), upload(floats(cos)),
                          upload(floats(sin))};
  auto* const q = static_cast<float*>(memory[0].get());
  engine()
      .prepare(Problem::parse("rotary q=f32:3x20x48:1344,48,1 k=f32:3x4x48:1344,48,1 "
                              "position=i64:3 cos=f32:5x24 sin=f32:5x24"))
      .launch({q, q + 20 * 2 * kHalf, memory[1].get(), memory[2].get(), memory[3].get()});
  engine().check(nullptr);
  device.copy(found.data(), q, found.size() * sizeof(float));
  EXPECT_EQ(found, floats(wanted));
}

TEST_P(ExampleKernels, Matmul) {
  constexpr int kM = 70;
  constexpr int kK = 37;
  constexpr int kN = 45;
  const std::vector<Values> inputs{reals(kM * kK), reals(kK * kN)};
  Values z(kM * kN);
  for (int i = 0; i < kM * kN; ++i) {
    for (int j = 0; j < kK; ++j) z[i] += inputs[0][i / kN * kK + j] * inputs[1][j * kN + i % kN];
  }
  expect_near(run_values(engine(), "matmul x=f32:70x37 y=f32:37x45 width=32", inputs).at(0), z,
              "f32");
}

TEST_P(ExampleKernels, Int4Gemv) {
  constexpr int kRows = 5;
  constexpr int kColumns = 2176;
  const std::vector<Values> inputs{integers(kRows * kColumns / 2, 256),
                                   reals(kRows * kColumns / 64), reals(kColumns)};
  Values y(kRows);
  for (int i = 0; i < kRows * kColumns; ++i) {
    const int bits = static_cast<int>(inputs[0][i / 2]) >> (i % 2 * 4) & 15;
    y[i / kColumns] += (bits - 8) * inputs[1][i / 64] * inputs[2][i % kColumns];
  }
  const char* problem = "int4_gemv weight=u8:5x1088 scale=f16:5x34 x=f16:2176 group=64";
  expect_near(run_values(engine(), problem, inputs).at(0), y, "f16");
}

}  // namespace
}  // namespace hipkiln::test
