// Contexts and plans for the Python package. A tensor is whatever has the methods that are called
// here, so this links no PyTorch.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <bit>

#include "bindings/python/hipkiln/torch/_switch/aten/conventions.h"
#include "bindings/python/interruption.h"
#include "bindings/python/native_aten.h"
#include "bindings/python/native_formula.h"
#include "bindings/python/native_kernel.h"
#include "executor/engine.h"
#include "problem/dtype.h"
#include "problem/tensor.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

namespace nb = nanobind;

void* address_of(nb::handle tensor) {
  static const nb::handle method = PyUnicode_InternFromString("data_ptr");
  return std::bit_cast<void*>(nb::cast<std::uintptr_t>(tensor.attr(method)()));
}

// A view outlives its storage's memory, which sharded training frees between uses.
void refuse_freed_memory(nb::handle tensor, const Tensor& layout) {
  static const nb::handle offset = PyUnicode_InternFromString("storage_offset");
  static const nb::handle storage = PyUnicode_InternFromString("untyped_storage");
  static const nb::handle nbytes = PyUnicode_InternFromString("nbytes");
  const std::int64_t span = span_of(layout);
  if (span == 0) return;
  const auto needed =
      (nb::cast<std::int64_t>(tensor.attr(offset)()) + span) * width_of(layout.dtype);
  const auto held = nb::cast<std::int64_t>(tensor.attr(storage)().attr(nbytes)());
  if (needed > held) {
    refuse("the tensor {} needs {} bytes, but its storage has been resized to {}", text_of(layout),
           needed, held);
  }
}

Scalar scalar_of(nb::handle number) {
  if (PyIndex_Check(number.ptr()) == 0) return static_cast<double>(nb::float_(number));
  return parse_scalar(lower_case(nb::str(number).c_str()));  // It may be True or False.
}

struct BoundPlan {
  std::shared_ptr<Engine> engine;  // Its deleter releases the GIL.
  Plan plan;
  const Signature* signature = nullptr;  // If its scalars may change at each launch.

  [[nodiscard]] Plan with_scalars(const nb::dict& keywords) const {
    return Engine::with_scalars(plan, [&](std::size_t position) -> std::optional<Scalar> {
      const Attribute& attribute = signature->attributes[position];
      const nb::handle value = PyDict_GetItemString(keywords.ptr(), attribute.name.c_str());
      if (attribute.shapes_schedule || !value || value.is_none()) return std::nullopt;
      return scalar_of(value);
    });
  }

  void launch(const nb::tuple& tensors, nb::handle workspace, std::uintptr_t stream,
              nb::handle keywords) const {
    std::array<const void*, kMaxOperands> addresses{};
    std::size_t count = 0;
    for (const nb::handle tensor : tensors) {
      if (count < plan.tensors().size()) refuse_freed_memory(tensor, plan.tensors()[count]);
      addresses.at(count++) = address_of(tensor);
    }
    void* scratch = workspace.is_none() ? nullptr : address_of(workspace);
    const std::optional<Plan> changed =
        keywords.is_none() ? std::nullopt
                           : std::optional(with_scalars(nb::cast<nb::dict>(keywords)));

    const nb::gil_scoped_release release;
    (changed ? *changed : plan)
        .launch(std::span(addresses).first(count), scratch, std::bit_cast<void*>(stream));
  }
};

struct BoundContext {
  std::shared_ptr<Engine> engine;

  [[nodiscard]] BoundPlan prepare(const std::string& problem) const {
    const Cancellation cancellation = cancel_on_signal();
    return {engine, engine->prepare(engine->catalog().check_builtin(Statement::parse(problem)))};
  }

  [[nodiscard]] BoundPlan prepare_for_any_scalars(const CheckedProblem& problem) const {
    const Cancellation cancellation = cancel_on_signal();
    return {engine, engine->prepare(problem, {.scalars_vary = true}), problem.signature};
  }

  [[nodiscard]] BoundPlan prepare_kernel(const BoundKernel& kernel, const Words& words) const {
    return prepare_for_any_scalars(kernel.check(words, engine->wave()));
  }

  [[nodiscard]] BoundPlan prepare_formula(const std::string& problem) const {
    return prepare_for_any_scalars(engine->catalog().check_builtin(Statement::parse(problem)));
  }
};

Settings settings_for_pytorch(const Options& options) {
  Settings settings = Settings::from(options);
  if (environment_variable("HIPKILN_JIT").empty()) settings.jit = Jit::background;
  if (environment_variable("HIPKILN_BAD_INDEX").empty()) settings.bad_index = OnBadIndex::stop;
  // With graph_capture_record_stream_reuse, some releases fail on a graph's programmatic edges.
  settings.overlap_in_graphs = false;
  return settings;
}

// Closing waits for the background thread, which may want the GIL for the log callback.
std::shared_ptr<Engine> open_engine(const Settings& settings) {
  const nb::gil_scoped_release release;
  std::shared_ptr<Engine> engine = Engine::open(settings);
  return {engine.get(), [engine](Engine* /*same*/) mutable {
            const nb::gil_scoped_release release;
            engine.reset();
          }};
}

// `context_of` gives a device's Context. The switch keeps it for good.
aten::Switch& load_python_switch(const std::filesystem::path& path, nb::handle context_of) {
  return load_switch(path, [context_of = context_of.inc_ref()](const std::string& device) {
    const nb::gil_scoped_acquire acquire;
    try {
      return share(*nb::cast<const BoundContext&>(context_of(device)).engine);
    } catch (const nb::python_error& error) {
      throw std::runtime_error(nb::str(error.value()).c_str());
    }
  });
}

void set_python_log_callback(const nb::object& callable) {
  LogCallback callback;
  if (!callable.is_none()) {
    const std::shared_ptr<nb::object> held(new nb::object(callable), [](nb::object* owned) {
      const nb::gil_scoped_acquire acquire;
      delete owned;
    });
    callback = [held](std::string_view level, std::string_view message) {
      const nb::gil_scoped_acquire acquire;
      // A path in a message need not be UTF-8.
      (*held)(nb::str(level.data(), level.size()),
              nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "replace")));
    };
  }
  const nb::gil_scoped_release release;
  set_log_callback(std::move(callback));
}

void translate(const std::exception_ptr& thrown, void* invalid_type) {
  try {
    std::rethrow_exception(thrown);
  } catch (const EarlierBadIndex& error) {  // An IndexError would end a loop in silence.
    PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  } catch (const Error& error) {
    if (Py_MakePendingCalls() != 0) return;  // A signal has ended a compile (interruption.h).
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
  module.def("reductions_of", [](const std::string& function) {
    std::map<std::string, std::string> names;
    for (const aten::ReductionName& name : aten::kReductionNames) {
      if (name.function == function) names.emplace(name.theirs, name.ours);
    }
    return names;
  });
  module.def("parse_formula", parse_formula);
  module.def("set_log_callback", set_python_log_callback, nb::arg().none());

  nb::class_<BoundPlan>(module, "Plan")
      .def_prop_ro("workspace_size",
                   [](const BoundPlan& self) { return self.plan.workspace_size(); })
      .def("launch", &BoundPlan::launch, nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none());

  using Unlocked = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<BoundContext>(module, "Context")
      .def("__init__",
           [](BoundContext* self, std::string device, std::vector<std::string> library_path) {
             new (self) BoundContext{open_engine(settings_for_pytorch(
                 {.device = std::move(device), .library_path = std::move(library_path)}))};
           })
      .def("prepare", &BoundContext::prepare, Unlocked())
      .def("prepare_kernel", &BoundContext::prepare_kernel, Unlocked())
      .def("prepare_formula", &BoundContext::prepare_formula, Unlocked())
      .def_prop_ro("wave", [](const BoundContext& self) { return self.engine->wave(); })
      .def("counters", [](const BoundContext& self) { return self.engine->named_counters(); })
      .def("properties", [](const BoundContext& self) { return self.engine->properties(); })
      .def(
          "settle", [](const BoundContext& self) { self.engine->settle(); }, Unlocked())
      .def("poll", [](const BoundContext& self) { self.engine->poll(); });

  nb::class_<aten::Switch>(module, "Switch")
      .def("set", &aten::Switch::set)
      .def("release_contexts", &aten::Switch::release_contexts)
      .def("stats", &aten::Switch::stats);
  module.def("load_switch", load_python_switch, nb::rv_policy::reference);

  define_kernel_class(module);
}

}  // namespace
}  // namespace hipkiln

NB_MODULE(_native, module) { hipkiln::define(module); }  // NOLINT
