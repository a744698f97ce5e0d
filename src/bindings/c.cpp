#include <hipkiln/hipkiln.h>

#include <array>
#include <hipkiln/hipkiln.hpp>
#include <new>

#include "support/error.h"

struct hipkiln_context {
  hipkiln::Context context;
};

struct hipkiln_plan {
  hipkiln::Plan plan;
};

struct hipkiln_launch_status {
  hipkiln::LaunchStatus status;
};

namespace {

// A plain array is still there for a static destructor that calls in.
thread_local std::array<char, 8192> last_error;

int report(int status, std::string_view message) {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return status;
}

// The one place where exceptions become statuses.
template <class Work>
int guarded(Work work) noexcept {
  try {
    work();
    return HIPKILN_SUCCESS;
  } catch (const hipkiln::Error& error) {
    return report(static_cast<int>(error.status()), error.what());
  } catch (const std::bad_alloc&) {
    return report(HIPKILN_DEVICE, "out of host memory");
  } catch (const std::exception& error) {
    return report(HIPKILN_DEVICE, error.what());
  }
}

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) hipkiln::refuse("{} is a null pointer", name);
  return pointer;
}

std::span<const void* const> span_of(void* const* tensors, size_t count) {
  return {count > 0 ? required(tensors, "tensors") : tensors, count};
}

}  // namespace

const char* hipkiln_version() { return HIPKILN_VERSION; }

int hipkiln_open(const char* device, hipkiln_context** out) {
  return hipkiln_open_with_options(device, nullptr, out);
}

int hipkiln_open_with_options(const char* device, const char* const* options,
                              hipkiln_context** out) {
  return guarded([&] {
    *required(out, "out") = nullptr;
    std::vector<std::string> named;
    for (; options != nullptr && *options != nullptr; ++options) named.emplace_back(*options);
    *out =
        new hipkiln_context{hipkiln::Context({.device = device == nullptr ? "" : device}, named)};
  });
}

int hipkiln_define(hipkiln_context* context, const char* name, const char* source) {
  return guarded([&] {
    required(context, "context")
        ->context.define(required(name, "name"), required(source, "source"));
  });
}

int hipkiln_prepare(hipkiln_context* context, const char* problem, hipkiln_plan** out) {
  return guarded([&] {
    *required(out, "out") = nullptr;
    *out = new hipkiln_plan{
        required(context, "context")->context.prepare(required(problem, "problem"))};
  });
}

const char* hipkiln_plan_problem(const hipkiln_plan* plan) {
  return plan == nullptr ? "" : plan->plan.problem().c_str();
}

size_t hipkiln_workspace_size(const hipkiln_plan* plan) {
  return plan == nullptr ? 0 : plan->plan.workspace_size();
}

int hipkiln_launch(const hipkiln_plan* plan, void* const* tensors, size_t count, void* workspace,
                   void* stream) {
  return guarded(
      [&] { required(plan, "plan")->plan.launch(span_of(tensors, count), workspace, stream); });
}

int hipkiln_check(hipkiln_context* context, void* stream) {
  return guarded([&] { required(context, "context")->context.check(stream); });
}

int hipkiln_poll(hipkiln_context* context) {
  return guarded([&] { required(context, "context")->context.poll(); });
}

int hipkiln_launch_status_create(hipkiln_context* context, hipkiln_launch_status** out) {
  return guarded([&] {
    *required(out, "out") = nullptr;
    *out = new hipkiln_launch_status{hipkiln::LaunchStatus(required(context, "context")->context)};
  });
}

int hipkiln_launch_with_status(const hipkiln_plan* plan, void* const* tensors, size_t count,
                               void* workspace, void* stream, hipkiln_launch_status* status) {
  return guarded([&] {
    required(plan, "plan")
        ->plan.launch(span_of(tensors, count), workspace, stream,
                      required(status, "status")->status);
  });
}

int hipkiln_launch_status_check(hipkiln_launch_status* status, void* stream) {
  return guarded([&] { required(status, "status")->status.check(stream); });
}

int hipkiln_launch_status_poll(hipkiln_launch_status* status) {
  return guarded([&] { required(status, "status")->status.poll(); });
}

void hipkiln_launch_status_release(hipkiln_launch_status* status) { delete status; }

int hipkiln_counter(hipkiln_context* context, const char* name, double* out) {
  return guarded([&] {
    *required(out, "out") = required(context, "context")->context.counter(required(name, "name"));
  });
}

int hipkiln_property(hipkiln_context* context, const char* name, const char** out) {
  return guarded([&] {
    *required(out, "out") =
        required(context, "context")->context.property(required(name, "name")).c_str();
  });
}

int hipkiln_set_log_callback(hipkiln_log_callback* callback, void* user) {
  return guarded([&] {
    if (callback == nullptr) return hipkiln::set_log_callback(nullptr);
    hipkiln::set_log_callback([=](std::string_view level, std::string_view message) {
      callback(std::string(level).c_str(), std::string(message).c_str(), user);
    });
  });
}

void hipkiln_release(hipkiln_plan* plan) { delete plan; }

void hipkiln_close(hipkiln_context* context) { delete context; }

const char* hipkiln_last_error() { return last_error.data(); }
