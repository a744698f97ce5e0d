#include "operators/kernel_file/resolve.h"

#include <algorithm>
#include <map>

#include "operators/kernel_file/names.h"
#include "problem/dtype.h"
#include "problem/signature.h"
#include "support/text.h"

namespace hipkiln {
namespace {

using Term = Expression::Term;
using TensorKind = Header::Tensor::Kind;
using VariableKind = Header::Variable::Kind;

template <class Named>
std::size_t position_of(const std::vector<Named>& all, std::string_view name) {
  const auto is_named = [&](const Named& item) { return item.name == name; };
  return std::find_if(all.begin(), all.end(), is_named) - all.begin();
}

class Resolver {
 public:
  explicit Resolver(Header& header) : header_(header) {}

  void declare_names() {
    each(header_.types, [&](const Header::Type& type) { declare_type(type); });
    each(header_.tensors, [&](const auto& tensor) { declare(tensor.name, tensor.line); });
    each(header_.variables, [&](const auto& variable) { declare(variable.name, variable.line); });
    each(header_.tensors, [&](const Header::Tensor& tensor) { declare_sizes(tensor); });
    each(header_.launches, [](const auto& launch) { expect_usable_name(launch.function); });
    if (header_.tensors.size() > kMaxOperands) {
      refuse("{}: {} tensors are over the limit of {}", header_.file, header_.tensors.size(),
             kMaxOperands);
    }
    if (const std::size_t count = header_.types.size() + header_.variables.size();
        count > kMaxAttributes) {
      refuse("{}: {} types, sizes, constants and scalars are over the limit of {}", header_.file,
             count, kMaxAttributes);
    }
  }

  void link_names() {
    each(header_.variables, [&](Header::Variable& variable) {
      link(variable.element);
      if (variable.default_value && !variable.element.type) {
        encode(*variable.default_value, variable.element.dtype);  // Refuses what does not fit.
      }
    });
    each(header_.tensors, [&](Header::Tensor& tensor) { link(tensor); });
    each(header_.requirements, [&](Header::Requirement& requirement) {
      link(requirement.left);
      link(requirement.right);
    });
    each(header_.launches, [&](Header::Launch& launch) {
      for (Expression& count : launch.blocks) link(count);
      for (Expression& count : launch.threads) link(count);
      link(launch.shared_bytes);
    });
  }

  void mark_dynamic(std::vector<DynamicTerm>& named) {
    each(named, [&](DynamicTerm& dynamic) {
      Term& term = dynamic.term;
      link(term);
      if (term.kind == Term::Kind::stride) {
        header_.tensors[term.position].axes[term.number].dynamic_stride = true;
      } else if (header_.variables[term.position].kind == VariableKind::size) {
        header_.variables[term.position].dynamic = true;
      } else {
        refuse("{} is not a size; a scalar is the attribute that is passed at run time", term.name);
      }
    });
    // A size may use a stride, which may in turn follow from another size.
    while (spread_dynamic()) {
    }
  }

 private:
  template <class Parts, class Visit>
  void each(Parts& parts, Visit visit) const {
    for (auto& part : parts) at_line(header_, part.line, [&] { visit(part); });
  }

  void declare(const std::string& name, int line) {
    expect_usable_name(name);
    const auto [other, is_new] = declared_.try_emplace(lower_case(name), name, line);
    const auto& [spelling, other_line] = other->second;
    if (is_new) return;
    if (spelling == name) refuse("{} is also declared on line {}", name, other_line);
    refuse("{} differs only by case from {} on line {}, and problems ignore case", name, spelling,
           other_line);
  }

  void declare_type(const Header::Type& type) {
    if (find_dtype(type.name)) refuse("the type's name {} is a dtype's", type.name);
    declare(type.name, type.line);
  }

  void declare_sizes(const Header::Tensor& tensor) {
    for (const Header::Axis& axis : tensor.axes) {
      for (const Term& term : axis.size.terms) {
        if (term.kind != Term::Kind::variable) continue;
        if (position_of(header_.variables, term.name) < header_.variables.size()) continue;
        declare(term.name, tensor.line);
        header_.variables.push_back({tensor.line, VariableKind::size, term.name});
      }
    }
  }

  void link(Header::Element& element) const {
    if (const std::size_t type = position_of(header_.types, element.name);
        type < header_.types.size()) {
      element.type = type;
    } else if (const std::optional<DType> dtype = find_dtype(lower_case(element.name))) {
      element.dtype = *dtype;
    } else {
      refuse("expected a dtype, or a name that a type line declares, but found {}",
             quote(element.name));
    }
  }

  void link(Header::Tensor& tensor) {
    link(tensor.element);
    for (Header::Axis& axis : tensor.axes) link(axis.size);
    for (const std::string& other : tensor.in_place_of) {
      const std::size_t position = header_.tensor_position(other);
      if (position == header_.tensors.size() ||
          header_.tensors[position].kind != TensorKind::input) {
        refuse("expected an input's name after inplace=, but found {}", quote(other));
      }
    }
  }

  void link(Expression& expression) {
    for (Term& term : expression.terms) link(term);
  }

  void link(Term& term) {
    if (term.kind == Term::Kind::stride) {
      term.position = header_.tensor_position(term.name);
      if (term.position == header_.tensors.size()) refuse("{} is not a tensor", quote(term.name));
      const Header::Tensor& tensor = header_.tensors[term.position];
      if (term.number >= std::ssize(tensor.axes)) {
        refuse("{} is {}, and so has no axis {}", term.name, tensor.form(), term.number);
      }
    } else if (term.kind == Term::Kind::variable) {
      term.position = position_of(header_.variables, term.name);
      if (term.position == header_.variables.size()) {
        refuse("{} is not a size of any tensor, a constant or a scalar", quote(term.name));
      }
      Header::Variable& variable = header_.variables[term.position];
      if (!holds_integers(variable.element)) {
        refuse("expected an integer, but {} is {}", term.name, variable.element.name);
      }
      variable.in_expressions = true;
    }
  }

  [[nodiscard]] bool holds_integers(const Header::Element& element) const {
    if (!element.type) return !is_float(element.dtype);
    const std::vector<DType>& choices = header_.types[*element.type].choices;
    return !choices.empty() && std::none_of(choices.begin(), choices.end(), is_float);
  }

  [[nodiscard]] bool is_dynamic(const Term& term) const {
    if (term.kind == Term::Kind::variable) return header_.variables[term.position].dynamic;
    return term.kind == Term::Kind::stride &&
           header_.tensors[term.position].axes[term.number].dynamic_stride;
  }

  // Returns whether another size has become dynamic.
  bool spread_dynamic() {
    bool spread = false;
    for (Header::Tensor& tensor : header_.tensors) {
      for (auto axis = tensor.axes.begin(); axis != tensor.axes.end(); ++axis) {
        const std::vector<Term>& terms = axis->size.terms;
        if (axis->dynamic_size || std::none_of(terms.begin(), terms.end(), [&](const Term& term) {
              return is_dynamic(term);
            })) {
          continue;
        }
        axis->dynamic_size = spread = true;
        std::for_each(tensor.axes.begin(), axis, [](auto& outer) { outer.dynamic_stride = true; });
      }
    }
    return spread;
  }

  Header& header_;
  std::map<std::string, std::pair<std::string, int>> declared_;  // By the name in lower case.
};

}  // namespace

void resolve(Header& header, std::vector<DynamicTerm> dynamic) {
  std::stable_partition(header.tensors.begin(), header.tensors.end(),
                        [](const auto& tensor) { return tensor.kind != TensorKind::workspace; });
  Resolver resolver(header);
  resolver.declare_names();
  resolver.link_names();
  resolver.mark_dynamic(dynamic);
}

}  // namespace hipkiln
