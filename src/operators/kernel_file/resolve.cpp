#include "operators/kernel_file/resolve.h"

#include <algorithm>
#include <map>
#include <utility>

#include "operators/kernel_file/names.h"
#include "problem/dtype.h"
#include "problem/signature.h"
#include "support/text.h"

namespace hipkiln {
namespace {

using Term = Expression::Term;
using Argument = Header::Argument;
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
    each(header_.launches, [](const Header::Launch& launch) {
      for (const std::string_view part : split(launch.function, ':')) expect_usable_name(part);
    });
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
      if (variable.derived_default) link(*variable.derived_default);
      if (variable.default_value && !variable.element.type) {
        encode(*variable.default_value, variable.element.dtype);  // Refuses what does not fit.
      }
    });
    each(header_.tensors, [&](Header::Tensor& tensor) { link(tensor); });
    each(header_.requirements, [&](auto& requirement) { link(requirement.condition); });
    each(header_.launches, [&](Header::Launch& launch) {
      for (Expression& count : launch.blocks) link(count);
      for (Expression& count : launch.threads) link(count);
      link(launch.shared_bytes);
      for (auto* list : {&launch.template_arguments, &launch.arguments}) {
        if (!*list) continue;
        for (Argument& argument : **list) link(argument, list == &launch.template_arguments);
      }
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
    each(header_.launches, [&](const Header::Launch& launch) {
      for (const Argument& argument : launch.template_arguments.value_or(std::vector<Argument>())) {
        if (!header_.is_dynamic(argument.expression)) continue;
        refuse("the template argument {} is passed at run time", quote(argument.text));
      }
    });
  }

  void mark_tuned(const std::vector<TunedConstant>& named) {
    each(named, [&](const TunedConstant& tuned) {
      const auto found = std::ranges::find(header_.variables, tuned.name, &Header::Variable::name);
      if (found == header_.variables.end() || found->kind != VariableKind::constant)
        refuse("{} is not a constant", quote(tuned.name));
      if (!found->default_value && !found->derived_default)
        refuse("{} needs a default, which serves until it is tuned", tuned.name);
      if (!found->tuned_values.empty()) refuse("{} has two tune lines", tuned.name);
      found->tuned_values = tuned.values;
    });
  }

  void mark_dense() {
    for (Header::Tensor& tensor : header_.tensors) {
      for (Header::Axis& axis : tensor.axes) axis.dense = tensor.contiguous;
    }
    for (const Header::Launch& launch : header_.launches) {
      if (!launch.arguments) continue;
      for (const Argument& argument : *launch.arguments) {
        if (argument.kind == Argument::Kind::pointer)
          mark_dense(argument.position, *launch.arguments);
      }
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

  // A function that is not told a stride takes it to be the usual one, unless a `require` says
  // what else it counts on.
  void mark_dense(std::size_t tensor, const std::vector<Argument>& arguments) {
    std::vector<Header::Axis>& axes = header_.tensors[tensor].axes;
    const auto is_stride = [&](const Term& term) {
      return term.kind == Term::Kind::stride && term.position == tensor;
    };
    const bool passes_some = std::ranges::any_of(arguments, [&](const Argument& argument) {
      return argument.expression.has_term(is_stride);
    });
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const auto has_stride = [&](const Expression& expression) {
        return expression.has_term(
            [&](const Term& term) { return is_stride(term) && std::cmp_equal(term.number, axis); });
      };
      const bool is_known =
          std::ranges::any_of(arguments, has_stride, &Argument::expression) ||
          std::ranges::any_of(header_.requirements, has_stride, &Header::Requirement::condition);
      axes[axis].dense |= !(passes_some && is_known);
    }
  }

  // Whether it is C++ for the compiler to read: a literal, or in a template a type or a name of the
  // file's own.
  [[nodiscard]] bool is_cxx(std::string_view text, bool of_template) const {
    if (has_word("true false nullptr", text)) return true;
    if (!of_template) return float_literal_of(text).has_value();
    for (Tokens tokens(text); !tokens.at_end();) {
      const bool is_name = tokens.at_name();
      const std::string_view token = tokens.next();
      if (token == "sizeof" && tokens.take("(")) tokens.take_list(")");
      const bool is_ours = tokens.peek() == "(" || tokens.peek() == "." ||
                           has_word("warpSize sizeof", token) ||
                           position_of(header_.variables, token) < header_.variables.size();
      if (is_name && !is_ours) return true;
    }
    return false;
  }

  void link(Argument& argument, bool of_template) {
    const std::size_t tensor = header_.tensor_position(argument.text);
    const std::size_t variable = position_of(header_.variables, argument.text);
    if (is_cxx(argument.text, of_template)) return;
    if (tensor < header_.tensors.size()) {
      argument = {argument.text, Argument::Kind::pointer, {}, tensor};
    } else if (!of_template && variable < header_.variables.size() &&
               header_.variables[variable].kind == VariableKind::scalar) {
      argument = {argument.text, Argument::Kind::scalar, {}, variable};
    } else {
      Tokens tokens(argument.text);
      argument.kind = Argument::Kind::expression;
      argument.expression = Expression::parse(tokens, header_.wave);
      if (tokens.peek() == ".")
        refuse("{} is not made of integers; pass a scalar", quote(argument.text));
      if (!tokens.at_end()) tokens.refuse_next("',' or the end of the arguments");
      link(argument.expression);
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
    } else if (term.kind == Term::Kind::width) {
      term.position = position_of(header_.types, term.name);
      if (term.position == header_.types.size())
        refuse("{} is not a dtype or a type", quote(term.name));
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

  // Returns whether another size has become dynamic.
  bool spread_dynamic() {
    bool spread = false;
    for (Header::Tensor& tensor : header_.tensors) {
      for (auto axis = tensor.axes.begin(); axis != tensor.axes.end(); ++axis) {
        if (axis->dynamic_size || !header_.is_dynamic(axis->size)) continue;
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

void resolve(Header& header, Mentions mentions) {
  std::stable_partition(header.tensors.begin(), header.tensors.end(),
                        [](const auto& tensor) { return tensor.kind != TensorKind::workspace; });
  Resolver resolver(header);
  resolver.declare_names();
  resolver.link_names();
  resolver.mark_dynamic(mentions.dynamic);
  resolver.mark_tuned(mentions.tuned);
  resolver.mark_dense();
}

}  // namespace hipkiln
