// The dense gradients of embedding and embedding_bag, each a sum over a table of zeros.

#include <ATen/OpMathType.h>

#include "operators.h"

namespace hipkiln::aten {
namespace {

enum class BagMode : std::int64_t { sum, mean, max };

// `terms` has a row for each of the indices, which may have any shape.
at::Tensor sum_rows(const Call& call, const at::Tensor& indices, const View& terms,
                    std::int64_t rows, at::ScalarType dtype) {
  at::Tensor table = call.launcher().empty({rows, terms.sizes.back()}, dtype);
  View tuples = indices;
  tuples.add_axis(1, 1);
  call.run({"gather_nd.backward",
            {{"index", tuples}, {"grad_output", terms}, {"grad_input", table}},
            {{"negative", "error"}}});
  return table;
}

at::Tensor without_padding(at::Tensor table, std::int64_t padding_row) {
  if (padding_row >= 0 && padding_row < table.size(0)) table.select(0, padding_row).zero_();
  return table;
}

// Each element of a bag's gradient goes to the row that held the maximum.
at::Tensor sum_into_maxima(const Call& call, const at::Tensor& grad, const at::Tensor& maxima,
                           const at::Tensor& bag_sizes, std::int64_t rows) {
  // An empty bag names row 0 on the CPU.
  const at::Tensor index = call.launcher().empty(maxima.sizes(), maxima.scalar_type());
  call.run({"masked_fill",
            {{"input", maxima}, {"mask", bag_sizes.eq(0).unsqueeze(1)}, {"output", index}},
            {{"value", std::int64_t{-1}}}});
  at::Tensor table = call.launcher().empty({rows, grad.size(1)}, grad.scalar_type());
  call.run({"gather.backward",
            {{"index", index}, {"grad_output", grad}, {"grad_input", table}},
            {{"dim", std::int64_t{0}}, {"bounds", "ignore"}}});
  return table;
}

// What a bag's gradient is multiplied by, for each of its members.
struct Weighting {
  const char* formula;
  at::Tensor factors{};
};

constexpr const char* kBagSum = "table[id[i], c] = sum(grad[bag[i], c]);";
constexpr const char* kWeightedBagSum = "table[id[i], c] = sum(grad[bag[i], c] * factors[i]);";
constexpr const char* kBagMean = "table[id[i], c] = sum(grad[bag[i], c] * (1 / factors[bag[i]]));";

// A bad index stops the sort. Only then is the formula told to ignore what is out of range, which
// is the bag of a member past the last offset.
at::Tensor sum_into_members(const Call& call, const at::Tensor& grad, std::int64_t rows,
                            const Weighting& weighting) {
  at::Tensor table = call.launcher().empty({rows, grad.size(1)}, grad.scalar_type());
  if (grad.size(0) == 0) return table.zero_();
  const auto [starts, order] = sort_index(call, call.tensor(1), rows, false, true);
  c10::SmallVector<Request::Operand, 6> operands{
      {"id.starts", starts}, {"id.order", order}, {"grad", grad}, {"bag", call.tensor(2)}};
  if (weighting.factors.defined()) operands.push_back({"factors", weighting.factors});
  operands.push_back({"table", table});
  call.run_formula({weighting.formula, operands, {{"bounds", "ignore"}}});
  return table;
}

}  // namespace

// (grad_output, indices, num_weights, padding_idx, scale_grad_by_freq)
Outcome embedding_backward(const Call& call) {
  const at::Tensor& grad = call.tensor(0);
  const at::Tensor& indices = call.tensor(1);
  const std::int64_t rows = call[2].toInt();
  if (!find_dtype(grad.scalar_type())) return Pass{"the library lacks the dtype"};
  if (grad.dim() == 0 || rows < 0) return Pass{"the table has no shape"};
  if (!call[4].toBool()) {
    return without_padding(sum_rows(call, indices, grad, rows, grad.scalar_type()),
                           call[3].toInt());
  }
  const at::ScalarType wide = at::toOpMathType(grad.scalar_type());
  View ones = View::expanded(call.constant(1, at::kFloat), indices.sizes());
  ones.add_axis(1, 1);
  const at::Tensor counts = sum_rows(call, indices, ones, rows, at::kFloat).clamp_min_(1);
  const at::Tensor means = sum_rows(call, indices, grad, rows, wide).div_(counts);
  return without_padding(means.to(grad.scalar_type()), call[3].toInt());
}

// (grad, indices, offset2bag, bag_size, maximum_indices, num_weights, scale_grad_by_freq, mode,
// per_sample_weights, padding_idx)
Outcome embedding_bag_backward(const Call& call) {
  const at::Tensor& grad = call.tensor(0);
  const std::int64_t rows = call[5].toInt();
  const auto mode = static_cast<BagMode>(call[7].toInt());
  const bool weighted = call[8].isTensor() && call.tensor(8).defined();
  if (grad.dim() != 2 || rows < 0) return Pass{"the table has no shape"};
  if (call[6].toBool()) return Pass{"PyTorch's devices disagree on scale_grad_by_freq"};
  if (weighted && mode != BagMode::sum) return Pass{"only a sum takes weights"};

  // With include_last_offset there may be a size too many.
  const auto bag_sizes = [&] { return call.tensor(3).slice(0, 0, grad.size(0)); };
  if (mode == BagMode::max) {
    return without_padding(sum_into_maxima(call, grad, call.tensor(4), bag_sizes(), rows),
                           call[9].toInt());
  }
  const Weighting weighting = weighted                ? Weighting{kWeightedBagSum, call.tensor(8)}
                              : mode == BagMode::mean ? Weighting{kBagMean, bag_sizes()}
                                                      : Weighting{kBagSum};
  return without_padding(sum_into_members(call, grad, rows, weighting), call[9].toInt());
}

}  // namespace hipkiln::aten
