#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "executor/engine.h"

namespace hipkiln::test {

// Two of them run under verify=on, with waves of 32 and of 64 lanes.
enum class Backend { host, verified32, verified64, gpu };

std::string name_of(Backend backend);

// Tests of what a machine lacks are skipped. HIPKILN_TEST_REQUIRE names what must be there instead:
// any of gpu, amd and nvidia (the last two are compilers), separated by commas.
void expect_not_required(std::string_view part, std::string_view why_absent);

bool is_present(Backend backend);

// Null where this machine lacks the compiler, or has one that is too old for the target.
std::unique_ptr<Compiler> compiler_for(std::string_view target);

// Kernels are kept in HIPKILN_TEST_CACHE if that is set, and else for this run alone.
Settings shared_settings(Backend backend, Jit jit = Jit::blocking);

// One for the whole run, in blocking or generic mode.
Engine& shared_engine(Backend backend, Jit jit = Jit::blocking,
                      std::string_view scatter_strategy = {});

// A generic one whose formulas are reduced by teams wherever they can be, however small they are.
Engine& unstaged_engine(Backend backend);

CheckedProblem completed(std::string_view problem);

bool can_serve(std::string_view strategy, std::string_view problem);

// The names of the problem's kernels, in launch order; "Select*2" is one name twice.
std::string kernels_of(std::string_view problem, std::string_view scatter_strategy = {});

// A fixture for tests that run on the host and on a GPU.
class OnEachBackend : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    if (!is_present(GetParam())) GTEST_SKIP() << "there is no GPU";
  }
  static Engine& engine() { return shared_engine(GetParam()); }
};

#define HIPKILN_ON_EACH_BACKEND(suite)                                            \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(Backend::host, Backend::gpu), \
                           [](const auto& info) { return name_of(info.param); })

// Also under the verifier, at both widths of a wave.
#define HIPKILN_ON_EACH_BACKEND_AND_WAVE(suite)                                               \
  INSTANTIATE_TEST_SUITE_P(                                                                   \
      , suite,                                                                                \
      testing::Values(Backend::host, Backend::verified32, Backend::verified64, Backend::gpu), \
      [](const auto& info) { return name_of(info.param); })

testing::AssertionResult mentions(const std::string& text,
                                  std::initializer_list<std::string_view> parts);

// Succeeds if the work throws an Error of this status, whose message has each of these parts.
testing::AssertionResult fails(Status status, std::initializer_list<std::string_view> parts,
                               const std::function<void()>& work);

}  // namespace hipkiln::test
