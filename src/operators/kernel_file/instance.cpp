#include "operators/kernel_file/instance.h"

#include <algorithm>

#include "problem/dtype.h"
#include "support/text.h"

namespace hipkiln {
namespace {

using Term = Expression::Term;
using TensorKind = Header::Tensor::Kind;
using VariableKind = Header::Variable::Kind;

std::string text_of(DType dtype) { return std::string(name_of(dtype)); }
std::string text_of(std::int64_t number) { return std::to_string(number); }

template <class Bound, class Value>
void bind(Bound& bound, const std::string& name, Value value, const std::string& tensor) {
  if (!bound.value) bound = {value, &tensor};
  if (bound.value == value) return;
  refuse("{} is {} {} but {} in {}", name, text_of(*bound.value),
         bound.tensor != nullptr ? "in " + *bound.tensor : "as an attribute", text_of(value),
         tensor);
}

// Makes one axis of the first `count`. Sizes of 0 and 1 get the stride that larger ones would have,
// so that they need no kernel of their own.
Tensor with_leading_axes_merged(const Tensor& tensor, std::size_t count) {
  const auto& [dtype, sizes, strides] = tensor;
  std::int64_t size = 1;
  std::int64_t stride = 1;
  if (count > 0) {
    stride = strides[count - 1];
  } else if (!sizes.empty()) {
    stride = std::max<std::int64_t>(sizes.front(), 1) * (sizes.front() > 1 ? strides.front() : 1);
  }
  const bool empty = element_count(sizes) == 0;
  for (std::size_t axis = count; axis-- > 0;) {
    if (sizes[axis] > 1 && !empty) {
      if (size == 1) stride = strides[axis];
      if (strides[axis] != size * stride) {
        refuse("its leading axes do not merge: sizes {} have strides {}", hipkiln::text_of(sizes),
               join(strides, ","));
      }
    }
    size *= sizes[axis];
  }
  Tensor merged{dtype, {size}, {stride}};
  merged.sizes.insert(merged.sizes.end(), sizes.begin() + std::ptrdiff_t(count), sizes.end());
  merged.strides.insert(merged.strides.end(), strides.begin() + std::ptrdiff_t(count),
                        strides.end());
  return merged;
}

std::size_t leading_axis_count(const Header::Tensor& declared, const Tensor& tensor) {
  return tensor.sizes.size() + 1 - declared.axes.size();
}

Tensor view_of(const Header::Tensor& declared, const Tensor& tensor) {
  const std::size_t rank = tensor.sizes.size();
  const bool merges = declared.merges_leading_axes;
  if (merges ? rank + 1 < declared.axes.size() : rank != declared.axes.size()) {
    refuse("{} has rank {}, but must be {}", declared.name, rank, declared.form());
  }
  try {
    return merges ? with_leading_axes_merged(tensor, leading_axis_count(declared, tensor)) : tensor;
  } catch (const Error& error) {
    refuse("{}: {}", declared.name, error.what());
  }
}

bool has_term(const Expression& expression, Term::Kind kind,
              const std::function<bool(const Term&)>& is_wanted) {
  return expression.has_term(
      [&](const Term& term) { return term.kind == kind && is_wanted(term); });
}

}  // namespace

Instance::Instance(const Header& header, Description& problem)
    : header_(header),
      types_(header.types.size()),
      values_(header.variables.size()),
      leading_axes_(header.variables.size()),
      views_(header.tensors.size()) {
  bind_attributes(problem);
  const std::vector<std::size_t> given = problem.present();
  for (const std::size_t tensor : given) bind_tensor(tensor, problem.tensor(tensor));
  bind_leftovers();
  check_scalars(problem);
  derive_constants();

  // A requirement may guard a division in a size, or need the strides of an output.
  check_requirements(false);
  for (std::size_t tensor = 0; tensor < views_.size(); ++tensor) {
    if (!views_[tensor] && !is_left_out(tensor)) derive_tensor(tensor, problem);
  }
  for (const std::size_t tensor : given) {
    check_sizes(tensor);
    check_density(tensor);
  }
  check_requirements(true);
}

void Instance::bind_attributes(const Description& problem) {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const Header::Variable& variable = header_.variables[i];
    const std::optional<Scalar>& given =
        problem.attributes[i] ? problem.attributes[i] : variable.default_value;
    if (variable.kind == VariableKind::scalar || !given) continue;
    values_[i].value = std::get<std::int64_t>(*given);
    if (variable.kind == VariableKind::size && value(i) < 0) {
      refuse("the size {} is {}, and may not be negative", variable.name, value(i));
    }
  }
  for (std::size_t i = 0; i < types_.size(); ++i) {
    const std::optional<Scalar>& given = problem.attributes[values_.size() + i];
    if (given) types_[i].value = static_cast<DType>(std::get<std::int64_t>(*given));
  }
}

void Instance::bind_tensor(std::size_t position, const Tensor& tensor) {
  const Header::Tensor& declared = header_.tensors[position];
  if (const std::optional<std::size_t> type = declared.element.type) {
    bind(types_[*type], declared.element.name, tensor.dtype, declared.name);
  } else if (tensor.dtype != declared.element.dtype) {
    refuse("{} is {}, but must be {}", declared.name, name_of(tensor.dtype), declared.form());
  }
  const Tensor& view = views_[position].emplace(view_of(declared, tensor));
  for (std::size_t axis = 0; axis < view.sizes.size(); ++axis) {
    const Term* lone = declared.axes[axis].size.lone_variable();
    if (lone == nullptr || header_.variables[lone->position].kind == VariableKind::scalar) continue;
    bind(values_[lone->position], lone->name, view.sizes[axis], declared.name);
    if (axis == 0 && declared.merges_leading_axes && !leading_axes_[lone->position]) {
      Shape& leading = leading_axes_[lone->position].emplace(tensor.sizes);
      leading.resize(leading_axis_count(declared, tensor));
    }
  }
}

// A name that only tensors which are left out use need not be given.
void Instance::bind_leftovers() {
  for (std::size_t i = 0; i < types_.size(); ++i) {
    const auto& [line, name, choices] = header_.types[i];
    const auto has_type = [&](const auto& declared) { return declared.element.type == i; };
    const auto& variables = header_.variables;
    if (!types_[i].value) {
      if (is_needed(has_type) || std::any_of(variables.begin(), variables.end(), has_type)) {
        refuse("{}= is missing: no tensor that is given has that type", name);
      }
      types_[i].value = choices.empty() ? DType::f32 : choices.front();
    }
    if (!choices.empty() && std::count(choices.begin(), choices.end(), type(i)) == 0) {
      refuse("{} is {}{}, but must be {}", name, name_of(type(i)),
             types_[i].tensor != nullptr ? " in " + *types_[i].tensor : "",
             join(choices, " or ", [](DType dtype) { return name_of(dtype); }));
    }
  }
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (values_[i].value || header_.variables[i].kind != VariableKind::size) continue;
    const auto has_size = [&](const Header::Tensor& declared) {
      return std::any_of(declared.axes.begin(), declared.axes.end(), [&](const Header::Axis& axis) {
        return has_term(axis.size, Term::Kind::variable,
                        [&](const Term& term) { return term.position == i; });
      });
    };
    if (is_needed(has_size)) {
      refuse("{}= is missing: it stands alone in no tensor that is given",
             header_.variables[i].name);
    }
    values_[i].value = 0;
  }
}

bool Instance::is_needed(const std::function<bool(const Header::Tensor&)>& uses) const {
  bool used = false;
  for (std::size_t tensor = 0; tensor < views_.size(); ++tensor) {
    if (!uses(header_.tensors[tensor])) continue;
    if (!is_left_out(tensor)) return true;
    used = true;
  }
  return !used;  // Then it is there for the body.
}

void Instance::check_scalars(const Description& problem) {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const Header::Variable& variable = header_.variables[i];
    if (variable.kind != VariableKind::scalar) continue;
    const Scalar& given = problem.attributes[i].value();
    try {
      encode(given, dtype_of(variable.element));
    } catch (const Error& error) {
      refuse("{}: {}", variable.name, error.what());
    }
    if (!variable.in_expressions) continue;
    values_[i].value = std::visit([](auto v) { return static_cast<std::int64_t>(v); }, given);
  }
}

void Instance::derive_constants() {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const Header::Variable& variable = header_.variables[i];
    if (values_[i].value || !variable.derived_default) continue;
    values_[i].value =
        at_line(header_, variable.line, [&] { return evaluate(*variable.derived_default); });
  }
}

void Instance::check_requirements(bool with_strides) const {
  const auto means_nothing = [&](const Term& stride) {
    if (is_left_out(stride.position)) return true;
    const Shape& sizes = views_[stride.position].value().sizes;
    return sizes[stride.number] == 1 || element_count(sizes) == 0;
  };
  for (const Header::Requirement& requirement : header_.requirements) {
    const Expression& condition = requirement.condition;
    const auto is_any = [](const Term&) { return true; };
    if (has_term(condition, Term::Kind::stride, is_any) != with_strides) continue;
    if (has_term(condition, Term::Kind::stride, means_nothing)) continue;
    at_line(header_, requirement.line, [&] {
      if (evaluate(condition) != 0) return;
      refuse("{} is required, and is false{}", condition.text, values_in(condition));
    });
  }
}

void Instance::check_density(std::size_t position) const {
  const Header::Tensor& declared = header_.tensors[position];
  const auto& [dtype, sizes, strides] = views_[position].value();
  if (element_count(sizes) == 0) return;
  const bool is_all_dense = std::ranges::all_of(declared.axes, &Header::Axis::dense);
  // A function that is told the last stride, and not the first, is one for column-major data.
  const bool is_column_major =
      !sizes.empty() && declared.axes.front().dense && !declared.axes.back().dense;
  std::int64_t usual = 1;
  for (std::size_t turn = 0; turn < sizes.size(); ++turn) {
    const std::size_t axis = is_column_major ? turn : sizes.size() - 1 - turn;
    const bool is_dense = declared.axes[axis].dense;
    if (is_dense && sizes[axis] > 1 && strides[axis] != usual) {
      refuse("{} has stride {} on axis {}, but must have {}, since {}", declared.name,
             strides[axis], axis, usual,
             declared.contiguous ? "it is declared contiguous"
             : is_all_dense ? "a tensor that is passed as a pointer, with no stride, is contiguous"
                            : "its function is not passed that stride");
    }
    usual = sizes[axis] * (is_dense ? usual : strides[axis]);
  }
}

void Instance::derive_tensor(std::size_t position, Description& problem) {
  const Header::Tensor& declared = header_.tensors[position];
  Tensor tensor{dtype_of(declared.element)};
  at_line(header_, declared.line, [&] {
    for (const Header::Axis& axis : declared.axes) {
      const bool repeats = declared.merges_leading_axes && &axis == &declared.axes.front() &&
                           leading_axes_[axis.size.lone_variable()->position];
      if (repeats) {
        tensor.sizes = *leading_axes_[axis.size.lone_variable()->position];
      } else {
        tensor.sizes.push_back(evaluate(axis.size));
      }
    }
    complete(tensor);
  });
  views_[position] = view_of(declared, tensor);
  if (declared.kind != TensorKind::workspace) problem.tensors[position] = std::move(tensor);
}

void Instance::check_sizes(std::size_t position) const {
  const Header::Tensor& declared = header_.tensors[position];
  for (std::size_t axis = 0; axis < declared.axes.size(); ++axis) {
    const Expression& size = declared.axes[axis].size;
    const std::int64_t wanted = at_line(header_, declared.line, [&] { return evaluate(size); });
    const std::int64_t found = views_[position].value().sizes[axis];
    if (found == wanted) continue;
    refuse("{} is {} and has size {} on axis {}, but must have {}{}", declared.name,
           declared.form(), found, axis, wanted, values_in(size));
  }
}

bool Instance::is_left_out(std::size_t tensor) const {
  return header_.tensors[tensor].optional && !views_[tensor];
}

DType Instance::dtype_of(const Header::Element& element) const {
  return element.type ? type(*element.type) : element.dtype;
}

std::int64_t Instance::look_up(const Term& term) const {
  if (term.kind == Term::Kind::width) return width_of(type(term.position));
  if (term.kind == Term::Kind::variable) {
    if (!values_[term.position].value) refuse("{} is not known by this line", term.name);
    return value(term.position);
  }
  if (is_left_out(term.position)) return 0;
  if (!views_[term.position]) refuse("the strides of {} are not known by this line", term.name);
  return views_[term.position]->strides[term.number];
}

std::int64_t Instance::evaluate(const Expression& expression) const {
  return expression.evaluate([this](const Term& term) { return look_up(term); });
}

std::string Instance::values_in(const Expression& expression) const {
  std::vector<std::string> values;
  for (const Term& term : expression.terms) {
    std::string text;
    if (term.kind == Term::Kind::stride) {
      text = fmt::format("{}.stride({}) = {}", term.name, term.number, look_up(term));
    } else if (term.kind == Term::Kind::variable) {
      const std::string* tensor = values_[term.position].tensor;
      text = fmt::format("{} = {}{}", term.name, look_up(term),
                         tensor != nullptr ? " in " + *tensor : "");
    }
    if (!text.empty() && std::ranges::count(values, text) == 0) values.push_back(std::move(text));
  }
  return values.empty() ? "" : ", with " + join(values, " and ");
}

}  // namespace hipkiln
