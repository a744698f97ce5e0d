// The package's own operators (_formulas/launch.py), so that a compiled graph's calls of them need
// no Python.

#include <map>
#include <mutex>
#include <sstream>

#include "operators.h"

namespace hipkiln::aten {
namespace {

// A problem without its layouts, whose strings stay where they are as a Request needs.
struct Outline {
  explicit Outline(std::string_view problem) : formula(problem.substr(0, problem.find(';') + 1)) {
    std::istringstream words{std::string(problem.substr(formula.size()))};
    for (std::string word; words >> word;) {
      const std::size_t equals = word.find('=');
      if (equals == std::string::npos) {
        tensors.push_back(word);
      } else {
        attributes.emplace_back(word.substr(0, equals), word.substr(equals + 1));
      }
    }
  }

  std::string formula;
  std::vector<std::string> tensors;
  std::vector<std::pair<std::string, std::string>> attributes;
};

// Each thread has its own, so that a call takes no lock. None is ever freed, since plans are kept
// under their addresses.
const Outline& outline_of(std::string_view problem) {
  thread_local std::map<std::string, const Outline*, std::less<>> seen;
  if (const auto found = seen.find(problem); found != seen.end()) return *found->second;
  static std::mutex mutex;
  static auto& all = *new std::map<std::string, Outline>;
  const std::lock_guard lock(mutex);
  const Outline& outline = all.try_emplace(std::string(problem), problem).first->second;
  return *seen.emplace(problem, &outline).first->second;
}

}  // namespace

SortedIndex sort_index(const Call& call, const at::Tensor& index, std::int64_t size, bool wraps,
                       bool reports) {
  const at::ScalarType dtype = index.numel() > INT32_MAX ? at::kLong : at::kInt;
  SortedIndex sorted{call.launcher().empty({size + 1}, dtype),
                     call.launcher().empty({index.numel()}, dtype)};
  call.run({"sort_index",
            {{"index", index}, {"starts", sorted.starts}, {"order", sorted.order}},
            {{"size", size},
             {"negative", wraps ? "wrap" : "error"},
             {"bounds", reports ? "report" : "ignore"}}});
  return sorted;
}

// (index, size, negative, bounds)
Outcome run_sort(const Call& call) {
  const std::string_view negative = call[2].toStringView();
  const std::string_view bounds = call[3].toStringView();
  if (call[1].toInt() < 0 || (negative != "wrap" && negative != "error") ||
      (bounds != "report" && bounds != "ignore")) {
    return Pass{"an attribute is invalid"};
  }
  return sort_index(call, call.tensor(0), call[1].toInt(), negative == "wrap", bounds == "report");
}

// (problem, tensors, shape, dtype)
Outcome run_formula(const Call& call) {
  const Outline& outline = outline_of(call[0].toStringView());
  const at::ArrayRef<c10::IValue> tensors = call[1].toListRef();
  if (outline.tensors.size() != tensors.size() + 1) return Pass{"the words do not fit the tensors"};
  at::Tensor output = call.launcher().empty(call[2].toDimVector(), call[3].toScalarType());
  c10::SmallVector<Request::Operand, 8> operands;
  for (std::size_t i = 0; i <= tensors.size(); ++i) {
    operands.push_back(
        {outline.tensors[i].c_str(), i < tensors.size() ? tensors[i].toTensor() : output});
  }
  c10::SmallVector<Request::Attribute, 4> attributes;
  for (const auto& [name, value] : outline.attributes) {
    attributes.push_back({name.c_str(), value.c_str()});
  }
  call.run({outline.formula.c_str(), operands, attributes});
  return output;
}

}  // namespace hipkiln::aten
