// Contexts and plans for the Python package. Tensors come as addresses, so it needs no PyTorch.

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>
#include <hipkiln/hipkiln.hpp>

namespace hipkiln {
namespace {

namespace nb = nanobind;
using ReleaseGil = nb::call_guard<nb::gil_scoped_release>;

struct BoundPlan {
  Context context;
  Plan plan;

  // Each launch first reports any bad index that an earlier one has met by now.
  void launch(const std::vector<std::uintptr_t>& addresses, std::uintptr_t workspace,
              std::uintptr_t stream) const {
    context.poll();
    std::vector<const void*> tensors(addresses.size());
    std::transform(addresses.begin(), addresses.end(), tensors.begin(),
                   [](std::uintptr_t address) { return std::bit_cast<void*>(address); });
    plan.launch(tensors, std::bit_cast<void*>(workspace), std::bit_cast<void*>(stream));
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
      .def("launch", &BoundPlan::launch, ReleaseGil());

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
          ReleaseGil())
      .def("poll", &Context::poll);
}

}  // namespace
}  // namespace hipkiln

NB_MODULE(_native, module) { hipkiln::define(module); }  // NOLINT
