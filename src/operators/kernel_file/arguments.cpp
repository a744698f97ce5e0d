// The words of Args are each tensor's (kernel_sources/application/tensor.h), then each dynamic
// variable, each argument of a launch that is computed at run time, and last the two for reporting
// a bad index.

#include "operators/kernel_file/arguments.h"

#include <algorithm>
#include <set>

#include "jit/directives.h"
#include "problem/dtype.h"
#include "support/text.h"

namespace hipkiln {
namespace {

// As kiln::kDynamic.
constexpr std::int64_t kDynamic = -1;

std::size_t axis_words(const Header::Tensor& tensor) {
  return std::max<std::size_t>(2 * tensor.axes.size(), 1);
}

Argument word_of(std::int64_t number) { return {.value = static_cast<std::uint64_t>(number)}; }

// Writes the stub. Each declaration counts as the header's line that asked for it, so that a
// compiler's complaint points there.
class StubWriter {
 public:
  StubWriter(const Header& header, const KernelSpec& spec) : header_(header), spec_(spec) {}

  std::string declarations() {
    for (std::size_t i = 0; i < header_.types.size(); ++i) {
      const Header::Type& type = header_.types[i];
      add(type.line, "using {} = {};", type.name, cxx_type_of(parse_dtype(spec_.types[i])));
    }
    text_ += "namespace kiln_stub {\nstruct Args {\n";
    for (const Header::Tensor& tensor : header_.tensors) add_tensor(tensor);
    for (const Header::Variable& variable : header_.variables) add_variable(variable);
    text_ += line_marker(1, "stub");
    if (const std::size_t count = computed_arguments(header_).size(); count > 0) {
      text_ += fmt::format("  ::int64_t kiln_computed[{}];\n", count);
    }
    text_ += R"(  ::kiln::BadIndexReporter kiln_bad_index;
  KILN_DEVICE bool check_index(::int64_t index, ::int64_t size) const {
    if (__builtin_expect(index >= 0 && index < size, true)) return true;
    kiln_bad_index.report(index, 0, size - 1);
    return false;
  }
};
)";
    text_ += fmt::format("static_assert(sizeof(Args) == 8 * {});\n", argument_count(header_));
    text_ += "}\n#ifndef KILN_HAS_OWN_Args\nusing kiln_stub::Args;\n#endif\n";
    add_member_pointers();
    for (const Header::Variable& variable : header_.variables) {
      if (!variable.is_macro) continue;
      add(variable.line, "#define {} {}", variable.name,
          literal_of(field_of(variable.name)->value));
    }
    return std::move(text_);
  }

 private:
  template <class... Values>
  void add(int line, fmt::format_string<Values...> format, Values&&... values) {
    text_ += line_marker(line, header_.name + ".hip");
    text_ += fmt::format(format, std::forward<Values>(values)...) + "\n";
  }

  [[nodiscard]] const Field* field_of(std::string_view name) const {
    const auto is_named = [&](const Field& field) { return field.name == name; };
    const auto found = std::find_if(spec_.layout.begin(), spec_.layout.end(), is_named);
    return found == spec_.layout.end() ? nullptr : &*found;
  }

  static std::string type_of(const Header::Element& element) {
    return element.type ? "::" + element.name : cxx_type_of(element.dtype);
  }

  void add_tensor(const Header::Tensor& tensor) {
    const Field* field = field_of(tensor.name);
    std::string axes;
    for (std::size_t axis = 0; axis < tensor.axes.size(); ++axis) {
      axes += fmt::format(", ::kiln::TensorAxis<{}, {}>", field ? field->axes[2 * axis] : 0,
                          field ? field->axes[2 * axis + 1] : 0);
    }
    add(tensor.line,
        R"(  struct kiln_name_{0} {{ static constexpr const char* text() {{ return "{0}"; }} }}; )"
        "::kiln::Tensor<{1}{2}, {3}, kiln_name_{0}{4}> {0};",
        tensor.name, tensor.kind == Header::Tensor::Kind::input ? "const " : "",
        type_of(tensor.element), field != nullptr, axes);
  }

  void add_variable(const Header::Variable& variable) {
    if (variable.dynamic) {
      add(variable.line, "  alignas(8) {} {};", type_of(variable.element), variable.name);
      return;
    }
    add(variable.line, "  static constexpr ::int64_t {} = {};", variable.name,
        literal_of(field_of(variable.name)->value));
  }

  // The entries come after the file, whose macros may have the members' names.
  void add_member_pointers() {
    std::set<std::string_view> names;
    for (const Header::Launch& launch : header_.launches) {
      if (!launch.arguments) continue;
      for (const Header::Argument& argument : *launch.arguments) {
        using enum Header::Argument::Kind;
        const bool is_member = argument.kind == pointer || argument.kind == scalar;
        if (!is_member || !names.insert(argument.text).second) continue;
        add(launch.line, "constexpr auto kiln_member_{0} = &kiln_stub::Args::{0};", argument.text);
      }
    }
  }

  const Header& header_;
  const KernelSpec& spec_;
  std::string text_;
};

}  // namespace

std::string cxx_type_of(DType dtype) {
  const std::string_view name = name_of(dtype);
  if (dtype == DType::boolean) return "bool";
  if (dtype == DType::f32 || dtype == DType::f64) return dtype == DType::f32 ? "float" : "double";
  if (name.starts_with('i')) return fmt::format("::int{}_t", name.substr(1));
  return name.starts_with('u') ? fmt::format("::uint{}_t", name.substr(1))
                               : fmt::format("::kiln::{}", name);
}

std::string literal_of(std::int64_t value) {
  if (value == INT64_MIN) return "INT64_MIN";
  return value < 0 ? fmt::format("({})", value) : std::to_string(value);
}

std::vector<const Header::Argument*> computed_arguments(const Header& header) {
  std::vector<const Header::Argument*> computed;
  for (const Header::Launch& launch : header.launches) {
    if (!launch.arguments) continue;
    for (const Header::Argument& argument : *launch.arguments) {
      if (header.is_dynamic(argument.expression)) computed.push_back(&argument);
    }
  }
  return computed;
}

std::size_t argument_count(const Header& header) {
  std::size_t count = 2 + computed_arguments(header).size();
  for (const Header::Tensor& tensor : header.tensors) count += 1 + axis_words(tensor);
  for (const Header::Variable& variable : header.variables) count += variable.dynamic ? 1 : 0;
  return count;
}

KernelSpec spec_of(const Header& header, const Instance& instance, const Template& source) {
  KernelSpec spec{.source = &source};
  for (std::size_t i = 0; i < header.types.size(); ++i) {
    spec.types.push_back(name_of(instance.type(i)));
  }
  for (std::size_t i = 0; i < header.variables.size(); ++i) {
    if (header.variables[i].dynamic) continue;
    spec.layout.push_back({header.variables[i].name, Field::Kind::number, instance.value(i)});
  }
  for (std::size_t i = 0; i < header.tensors.size(); ++i) {
    const std::optional<Tensor>& view = instance.view(i);
    if (!view) continue;
    Field& field = spec.layout.emplace_back(Field{header.tensors[i].name, Field::Kind::walk, 1});
    for (std::size_t axis = 0; axis < view->sizes.size(); ++axis) {
      const Header::Axis& declared = header.tensors[i].axes[axis];
      field.axes.push_back(declared.dynamic_size ? kDynamic : view->sizes[axis]);
      field.axes.push_back(declared.dynamic_stride ? kDynamic : view->strides[axis]);
    }
  }
  return spec;
}

std::vector<Argument> arguments_of(const Header& header, const Instance& instance,
                                   Schedule& schedule) {
  std::vector<Argument> words;
  for (std::size_t i = 0; i < header.tensors.size(); ++i) {
    const std::size_t end = words.size() + 1 + axis_words(header.tensors[i]);
    if (const std::optional<Tensor>& view = instance.view(i)) {
      words.push_back(header.tensors[i].kind == Header::Tensor::Kind::workspace
                          ? schedule.reserve(header.tensors[i].name, *view)
                          : schedule.address_of(i));
      for (std::size_t axis = 0; axis < view->sizes.size(); ++axis) {
        words.push_back(word_of(view->sizes[axis]));
        words.push_back(word_of(view->strides[axis]));
      }
    }
    words.resize(end);
  }
  for (std::size_t i = 0; i < header.variables.size(); ++i) {
    const Header::Variable& variable = header.variables[i];
    if (variable.kind == Header::Variable::Kind::scalar) {
      words.push_back(schedule.pass({i, instance.dtype_of(variable.element)}));
    } else if (variable.dynamic) {
      words.push_back(word_of(instance.value(i)));
    }
  }
  for (const Header::Argument* argument : computed_arguments(header)) {
    words.push_back(word_of(instance.evaluate(argument->expression)));
  }
  words.push_back({Argument::kBadIndex});
  words.push_back({Argument::kPlan});
  return words;
}

std::string declarations_of(const Header& header, const KernelSpec& spec) {
  return StubWriter(header, spec).declarations();
}

}  // namespace hipkiln
