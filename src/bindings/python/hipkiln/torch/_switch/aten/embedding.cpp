// The dense gradients of embedding and embedding_bag, each a sum over a table of zeros.

#include <ATen/OpMathType.h>

#include "operators.h"

namespace hipkiln::aten {
namespace {

enum class BagMode : std::int64_t { sum, mean, max };

// The limit on a temporary tensor that PyTorch's own kernel does without.
constexpr std::int64_t kMostScratchBytes = 128 << 20;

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

// The indices of all bags, each with the number of its bag and perhaps a weight.
struct Members {
  at::Tensor indices;
  at::Tensor bags;
  at::Tensor weights;

  [[nodiscard]] Members slice(std::int64_t first, std::int64_t end) const {
    return {indices.slice(0, first, end), bags.slice(0, first, end),
            weights.defined() ? weights.slice(0, first, end) : weights};
  }

  // A row for each. One past the last bag gets zeros.
  [[nodiscard]] at::Tensor terms(const Call& call, const at::Tensor& of_bags) const {
    at::Tensor rows = call.launcher().empty({bags.numel(), of_bags.size(1)}, of_bags.scalar_type());
    call.run({"index_select",
              {{"input", of_bags}, {"index", bags}, {"output", rows}},
              {{"dim", std::int64_t{0}}, {"bounds", "ignore"}}});
    return weights.defined() ? rows.mul_(weights.unsqueeze(1)) : rows;
  }
};

// Takes `share` members at a time, so that their terms need little memory.
at::Tensor sum_in_shares(const Call& call, const at::Tensor& of_bags, const Members& members,
                         std::int64_t share, std::int64_t rows) {
  at::Tensor table = call.launcher()
                         .empty({rows, of_bags.size(1)}, at::toOpMathType(of_bags.scalar_type()))
                         .zero_();
  for (std::int64_t first = 0; first < members.indices.numel(); first += share) {
    const Members some = members.slice(first, first + share);
    call.run({"index_reduce",
              {{"input", table},
               {"index", some.indices},
               {"source", some.terms(call, of_bags)},
               {"output", table}},
              {{"dim", std::int64_t{0}}, {"reduce", "sum"}}});
  }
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
  const Members members{call.tensor(1), call.tensor(2),
                        call[8].isTensor() ? call.tensor(8) : at::Tensor()};
  const bool weighted = members.weights.defined();
  if (grad.dim() != 2 || rows < 0) return Pass{"the table has no shape"};
  if (call[6].toBool()) return Pass{"PyTorch's devices disagree on scale_grad_by_freq"};
  if (weighted && mode != BagMode::sum) return Pass{"only a sum takes weights"};

  // With include_last_offset there may be a size too many.
  const auto bag_sizes = [&] { return call.tensor(3).slice(0, 0, grad.size(0)); };
  if (mode == BagMode::max) {
    return without_padding(sum_into_maxima(call, grad, call.tensor(4), bag_sizes(), rows),
                           call[9].toInt());
  }
  // Terms that are scaled are widened first, so that the sum is still rounded only once.
  const bool scaled = weighted || mode == BagMode::mean;
  const at::ScalarType wide = at::toOpMathType(grad.scalar_type());
  const std::int64_t row_bytes =
      std::max<std::int64_t>(grad.size(1), 1) * static_cast<std::int64_t>(c10::elementSize(wide));
  const std::int64_t most_rows = std::max<std::int64_t>(kMostScratchBytes / row_bytes, 1);
  const bool at_once = members.indices.numel() <= most_rows;
  if (wide != grad.scalar_type() && (scaled || !at_once) && rows > most_rows && !grad.is_cpu()) {
    return Pass{"a table of f32 would take too much memory"};
  }
  at::Tensor of_bags = scaled ? grad.to(wide) : grad;
  if (mode == BagMode::mean) of_bags = of_bags.div(bag_sizes().clamp_min(1).unsqueeze(1));
  const at::Tensor table = at_once ? sum_rows(call, members.indices, members.terms(call, of_bags),
                                              rows, of_bags.scalar_type())
                                   : sum_in_shares(call, of_bags, members, most_rows, rows);
  return without_padding(table.to(grad.scalar_type()), call[9].toInt());
}

}  // namespace hipkiln::aten
