// Products of a sparse matrix and a dense one, and the sampled product that is their gradient.

#include <ATen/ExpandUtils.h>
#include <ATen/ops/_sparse_compressed_tensor_unsafe.h>
#include <ATen/ops/add.h>

#include "operators.h"

namespace hipkiln::aten {
namespace {

// A matrix's entries as a formula's words, with `row` and `column` each plain or as row pointers.
struct Entries {
  Request::Operand row;
  Request::Operand column;
  at::Tensor values;
};

std::optional<Entries> entries_of(const at::Tensor& matrix) {
  if (matrix.layout() == at::kStrided || matrix.dim() != 2 || matrix.dense_dim() != 0) {
    return std::nullopt;
  }
  if (matrix.layout() == at::kSparse) {
    const at::Tensor indices = matrix._indices();
    return Entries{{"row", indices[0]}, {"column", indices[1]}, matrix._values()};
  }
  if (matrix.layout() == at::kSparseCsr) {
    return Entries{
        {"row.starts", matrix.crow_indices()}, {"column", matrix.col_indices()}, matrix.values()};
  }
  if (matrix.layout() != at::kSparseCsc) return std::nullopt;
  return Entries{
      {"row", matrix.row_indices()}, {"column.starts", matrix.ccol_indices()}, matrix.values()};
}

bool is_dense_matrix(const at::Tensor& tensor, const at::Tensor& like) {
  return tensor.layout() == at::kStrided && tensor.dim() == 2 && tensor.dtype() == like.dtype();
}

bool is_exactly(const at::Scalar& value, double number) { return value.toDouble() == number; }

constexpr Pass kComplexFactor{"a factor is complex"};

// `addend` is null if there is none.
Outcome multiply(const Call& call, const at::Tensor& sparse, const at::Tensor& dense,
                 const at::Tensor* addend, const at::Scalar& beta, const at::Scalar& alpha) {
  const std::optional<Entries> entries = entries_of(sparse);
  if (!entries || !is_dense_matrix(dense, sparse) || sparse.size(1) != dense.size(0) ||
      call.writes_to_sparse()) {
    return Pass{"it is not a COO, CSR or CSC matrix times a dense one"};
  }
  const std::array<std::int64_t, 2> shape{sparse.size(0), dense.size(1)};
  if (addend != nullptr && (addend->layout() != at::kStrided || addend->dtype() != dense.dtype() ||
                            !at::is_expandable_to(addend->sizes(), shape))) {
    return Pass{"the addend does not fit"};
  }
  if (alpha.isComplex() || beta.isComplex()) return kComplexFactor;
  const bool adds = addend != nullptr && !is_exactly(beta, 0);
  at::Tensor output = call.output(shape, dense.scalar_type());
  if (!output.sizes().equals(shape)) return Pass{"the output does not fit"};
  const at::Tensor product = adds ? call.launcher().empty(shape, dense.scalar_type()) : output;
  call.run_formula(
      {"y[row[e], c] = sum(values[e] * x[column[e], c]);",
       {entries->row, {"values", entries->values}, {"x", dense}, entries->column, {"y", product}}});
  if (adds) at::add_out(output, addend->mul(beta), product, alpha);
  if (!adds && !is_exactly(alpha, 1)) output.mul_(alpha);
  return output;
}

}  // namespace

// (self, mat2)
Outcome sparse_mm(const Call& call) {
  return multiply(call, call.tensor(0), call.tensor(1), nullptr, 0, 1);
}

// (self, mat1, mat2, beta, alpha)
Outcome sparse_addmm(const Call& call) {
  return multiply(call, call.tensor(1), call.tensor(2), &call.tensor(0), call[3].toScalar(),
                  call[4].toScalar());
}

// (self, mat1, mat2, beta, alpha)
Outcome sparse_sampled_addmm(const Call& call) {
  const at::Tensor& pattern = call.tensor(0);
  const at::Tensor& left = call.tensor(1);
  const at::Tensor& right = call.tensor(2);
  const std::optional<Entries> entries = entries_of(pattern);
  if (!entries || !pattern.is_sparse_csr() || !is_dense_matrix(left, pattern) ||
      !is_dense_matrix(right, pattern) || left.size(0) != pattern.size(0) ||
      right.size(1) != pattern.size(1)) {
    return Pass{"it is not two dense matrices sampled by a CSR one"};
  }
  if (call[3].toScalar().isComplex() || call[4].toScalar().isComplex()) return kComplexFactor;
  const at::Tensor values = call.launcher().empty(entries->values.sizes(), left.scalar_type());
  call.run_formula({"y[e] = sum(a[row[e], k] * b[column[e], k]);",
                    {{"a", left.contiguous()},
                     entries->row,
                     {"b", right.t().contiguous()},
                     entries->column,
                     {"y", values}}});
  if (!is_exactly(call[4].toScalar(), 1)) values.mul_(call[4].toScalar());
  if (!is_exactly(call[3].toScalar(), 0)) values.add_(entries->values, call[3].toScalar());
  return at::_sparse_compressed_tensor_unsafe(pattern.crow_indices().clone(),
                                              pattern.col_indices().clone(), values,
                                              pattern.sizes(), pattern.options());
}

}  // namespace hipkiln::aten
