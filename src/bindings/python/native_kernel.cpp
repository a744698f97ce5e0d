#include "bindings/python/native_kernel.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <map>
#include <span>

#include "operators/catalog.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

namespace nb = nanobind;

// A script may set the kernel path after it has imported the package. The GIL guards this.
Catalog& current_catalog() {
  static auto& catalogs = *new std::map<std::vector<std::string>, Catalog>;
  const Settings settings = Settings::from({});
  return catalogs.try_emplace(settings.kernel_path, settings).first->second;
}

// The Expression of header.py.
nb::object tree_of(const Expression& expression) {
  using enum Expression::Term::Kind;
  std::vector<nb::object> stack;
  for (const Expression::Term& term : expression.terms) {
    if (term.kind == number) stack.push_back(nb::cast(term.number));
    if (term.kind == variable) stack.push_back(nb::cast(term.name));
    if (term.kind == stride) stack.emplace_back(nb::make_tuple("stride", term.name, term.number));
    if (term.kind == width) stack.emplace_back(nb::make_tuple("sizeof", term.name));
    if (term.kind != operation) continue;
    nb::list call;
    call.append(term.name);
    for (const nb::object& operand : std::span(stack).last(term.number)) call.append(operand);
    stack.resize(stack.size() - term.number);
    stack.emplace_back(nb::tuple(call));
  }
  return stack.back();
}

// The fields of header.py's DeclaredTensor.
nb::dict describe(const Header::Tensor& tensor) {
  constexpr std::array kKinds{"input", "output", "inout", "workspace"};
  nb::list sizes;
  for (const Header::Axis& axis : tensor.axes) sizes.append(tree_of(axis.size));
  nb::dict fields;
  fields["name"] = tensor.name;
  fields["kind"] = kKinds.at(static_cast<std::size_t>(tensor.kind));
  fields["element"] =
      tensor.element.type ? tensor.element.name : std::string(name_of(tensor.element.dtype));
  fields["sizes"] = sizes;
  fields["merges"] = tensor.merges_leading_axes;
  fields["optional"] = tensor.optional;
  fields["alignment"] = tensor.alignment;
  return fields;
}

// The fields of header.py's DeclaredAttribute.
nb::dict describe(const Attribute& attribute) {
  constexpr std::array kKinds{"integer", "number", "choice", "dtype"};
  nb::dict fields;
  fields["name"] = attribute.name;
  fields["kind"] = kKinds.at(static_cast<std::size_t>(attribute.kind));
  fields["default"] = attribute.default_value;
  fields["shapes_schedule"] = attribute.shapes_schedule;
  return fields;
}

nb::dict describe(const KernelFile& file, int wave) {
  const Header& header = file.header(wave);
  const Signature& signature = file.op(wave).signature;
  nb::list tensors;
  for (const Header::Tensor& tensor : header.tensors) tensors.append(describe(tensor));
  nb::list attributes;
  for (const Attribute& item : signature.attributes) attributes.append(describe(item));
  nb::dict derived;
  for (const Header::Variable& variable : header.variables) {
    if (variable.derived_default) {
      derived[variable.name.c_str()] = tree_of(*variable.derived_default);
    } else if (!variable.tuned_values.empty()) {
      derived[variable.name.c_str()] = variable.default_value;
    }
  }
  nb::dict fields;
  fields["name"] = header.name;
  fields["usage"] = text_of(signature);
  fields["uses_wave"] = header.uses_wave;
  fields["derived"] = derived;
  fields["tensors"] = tensors;
  fields["attributes"] = attributes;
  return fields;
}

}  // namespace

CheckedProblem BoundKernel::check(const Words& words, int wave) const {
  Statement statement;
  statement.words.reserve(words.size());
  for (const auto& [name, text] : words) statement.words.push_back({name, text});
  return {file->op(wave), statement};
}

void define_kernel_class(nb::module_& module) {
  nb::set_leak_warnings(false);  // PyTorch keeps each kernel's custom op until the process ends.
  const auto find = [](BoundKernel* self, const std::string& name,
                       const std::optional<std::string>& source) {
    Catalog& catalog = current_catalog();
    new (self) BoundKernel{source ? &catalog.define(name, *source)
                                  : &catalog.find_kernel(name, Catalog::Reread::yes)};
  };
  nb::class_<BoundKernel>(module, "Kernel")
      .def("__init__", find, nb::arg(), nb::arg().none())
      .def_prop_ro("digest",
                   [](const BoundKernel& self) { return self.file->source().digest.hex(); })
      .def("header", [](const BoundKernel& self, int wave) { return describe(*self.file, wave); })
      .def("check", [](const BoundKernel& self, const Words& words, int wave) {
        static_cast<void>(self.check(words, wave));
      });
}

}  // namespace hipkiln
