#include "bindings/python/native_kernel.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <map>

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

// A number, a variable's name, (tensor, axis) for a stride, or (sign, left, right).
nb::object tree_of(const Expression& expression) {
  using enum Expression::Term::Kind;
  std::vector<nb::object> stack;
  for (const Expression::Term& term : expression.terms) {
    if (term.kind == number) stack.push_back(nb::cast(term.number));
    if (term.kind == variable) stack.push_back(nb::cast(term.name));
    if (term.kind == stride) stack.emplace_back(nb::make_tuple(term.name, term.number));
    if (term.kind != operation) continue;
    const nb::object right = std::move(stack.back());
    stack.pop_back();
    stack.back() = nb::make_tuple(term.name, stack.back(), right);
  }
  return stack.back();
}

// The fields of _header.py's DeclaredTensor.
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
  return fields;
}

// The fields of _header.py's DeclaredAttribute.
nb::dict describe(const Attribute& attribute) {
  constexpr std::array kKinds{"integer", "number", "choice", "dtype"};
  nb::dict fields;
  fields["name"] = attribute.name;
  fields["kind"] = kKinds.at(static_cast<std::size_t>(attribute.kind));
  fields["default"] = attribute.default_value;
  fields["shapes_schedule"] = attribute.shapes_schedule;
  return fields;
}

nb::dict describe(const KernelFile& file) {
  nb::list tensors;
  for (const Header::Tensor& tensor : file.header().tensors) tensors.append(describe(tensor));
  nb::list attributes;
  for (const Attribute& item : file.op().signature.attributes) attributes.append(describe(item));
  nb::dict fields;
  fields["name"] = file.header().name;
  fields["usage"] = text_of(file.op().signature);
  fields["tensors"] = tensors;
  fields["attributes"] = attributes;
  return fields;
}

}  // namespace

CheckedProblem BoundKernel::check(const Words& words) const {
  Statement statement;
  statement.words.reserve(words.size());
  for (const auto& [name, text] : words) statement.words.push_back({name, text});
  return {file->op(), statement};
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
      .def_prop_ro("header", [](const BoundKernel& self) { return describe(*self.file); })
      .def("check", [](const BoundKernel& self, const Words& words) {
        static_cast<void>(self.check(words));
      });
}

}  // namespace hipkiln
