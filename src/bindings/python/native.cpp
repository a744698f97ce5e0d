// Contexts and plans for the Python package. A tensor is whatever has a data_ptr method, so this
// links no PyTorch.

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <bit>
#include <hipkiln/hipkiln.hpp>

#include "problem/signature.h"

namespace hipkiln {
namespace {

namespace nb = nanobind;

void* address_of(nb::handle tensor) {
  static const nb::handle method = PyUnicode_InternFromString("data_ptr");
  return std::bit_cast<void*>(nb::cast<std::uintptr_t>(tensor.attr(method)()));
}

struct BoundPlan {
  Context context;
  Plan plan;

  // Each launch first reports any bad index that an earlier one has met by now.
  void launch(const nb::tuple& tensors, nb::handle workspace, std::uintptr_t stream) const {
    std::array<const void*, kMaxOperands> addresses{};
    std::size_t count = 0;
    for (const nb::handle tensor : tensors) addresses.at(count++) = address_of(tensor);
    void* scratch = workspace.is_none() ? nullptr : address_of(workspace);

    const nb::gil_scoped_release release;
    context.poll();
    plan.launch(std::span(addresses).first(count), scratch, std::bit_cast<void*>(stream));
  }
};

void translate(const std::exception_ptr& thrown, void* invalid_type) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyObject* type = error.status() == Status::invalid     ? static_cast<PyObject*>(invalid_type)
                     : error.status() == Status::bad_index ? PyExc_IndexError
                                                           : PyExc_RuntimeError;
    PyErr_Format(type, "%s", error.what());
  }
}

void define(nb::module_& module) {
  // PyTorch raises RuntimeError for arguments that do not fit, and Python ValueError.
  const nb::tuple bases =
      nb::make_tuple(nb::handle(PyExc_ValueError), nb::handle(PyExc_RuntimeError));
  PyObject* invalid = PyErr_NewException("hipkiln.ProblemError", bases.ptr(), nullptr);
  module.attr("ProblemError") = nb::handle(invalid);
  nb::register_exception_translator(translate, invalid);
  module.attr("version") = HIPKILN_VERSION;

  nb::class_<BoundPlan>(module, "Plan")
      .def_prop_ro("workspace_size",
                   [](const BoundPlan& self) { return self.plan.workspace_size(); })
      .def("launch", &BoundPlan::launch, nb::arg(), nb::arg().none(), nb::arg());

  nb::class_<Context>(module, "Context")
      .def("__init__",
           [](Context* self, std::string device, bool background,
              std::vector<std::string> library_path) {
             new (self) Context({.device = std::move(device),
                                 .jit = background ? std::optional(Jit::background) : std::nullopt,
                                 .library_path = std::move(library_path)});
           })
      .def(
          "prepare",
          [](const Context& self, const std::string& problem) {
            return BoundPlan{self, self.prepare(problem)};
          },
          nb::call_guard<nb::gil_scoped_release>())
      .def("poll", &Context::poll);
}

}  // namespace
}  // namespace hipkiln

NB_MODULE(_native, module) { hipkiln::define(module); }  // NOLINT
