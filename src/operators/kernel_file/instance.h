#pragma once

#include "operators/kernel_file/header.h"
#include "problem/description.h"
#include "problem/tensor.h"

namespace hipkiln {

// What one problem makes of a header's names.
class Instance {
 public:
  // Refuses a problem that does not fit, and fills in its absent outputs.
  Instance(const Header& header, Description& problem);

  [[nodiscard]] DType dtype_of(const Header::Element& element) const;
  [[nodiscard]] DType type(std::size_t position) const { return types_[position].value.value(); }

  // Of any variable but a scalar that is a float.
  [[nodiscard]] std::int64_t value(std::size_t variable) const {
    return values_[variable].value.value();
  }

  // A tensor as the kernel sees it, with its leading axes merged; empty if it is left out.
  [[nodiscard]] const std::optional<Tensor>& view(std::size_t tensor) const {
    return views_[tensor];
  }

  [[nodiscard]] std::int64_t evaluate(const Expression& expression) const;

 private:
  template <class Value>
  struct Bound {
    std::optional<Value> value;
    const std::string* tensor = nullptr;  // The one that bound it; null for an attribute.
  };

  void bind_attributes(const Description& problem);
  void bind_tensor(std::size_t position, const Tensor& tensor);
  void bind_leftovers();
  void check_scalars(const Description& problem);
  void derive_constants();
  void check_requirements(bool with_strides) const;
  void derive_tensor(std::size_t position, Description& problem);
  void check_sizes(std::size_t position) const;
  void check_density(std::size_t position) const;

  [[nodiscard]] bool is_needed(const std::function<bool(const Header::Tensor&)>& uses) const;
  [[nodiscard]] bool is_left_out(std::size_t tensor) const;
  [[nodiscard]] std::int64_t look_up(const Expression::Term& term) const;

  // Such as ", with n = 4 and k = 2".
  [[nodiscard]] std::string values_in(const Expression& expression) const;

  const Header& header_;
  std::vector<Bound<DType>> types_;
  std::vector<Bound<std::int64_t>> values_;
  std::vector<std::optional<Shape>> leading_axes_;  // Those that each size has merged.
  std::vector<std::optional<Tensor>> views_;
};

}  // namespace hipkiln
