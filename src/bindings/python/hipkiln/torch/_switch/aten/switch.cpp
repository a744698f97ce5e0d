#include <pthread.h>

#include <deque>

#include "operators.h"
#include "replacement.h"

namespace hipkiln::aten {
namespace {

struct Served {
  const char* name;  // In the statistics.
  Serve serve;
  std::vector<std::string_view> overloads;  // Of aten, unless they name another library.
  Layouts layouts = Layouts::strided;
};

// PyTorch makes index_put, embedding and the backward of most of these from the others.
std::vector<Served> served_operators() {
  return {
      {"where", where, {"where.self", "where.self_out"}},
      {"masked_fill",
       masked_fill,
       {"masked_fill.Scalar", "masked_fill_.Scalar", "masked_fill.Tensor", "masked_fill_.Tensor"}},
      {"index_select", index_select, {"index_select", "index_select.out"}},
      {"gather", gather, {"gather", "gather.out"}},
      {"index", index, {"index.Tensor", "index.Tensor_out"}},
      {"index_put", index_put, {"_index_put_impl_"}},
      {"index_add", index_add, {"index_add", "index_add_", "index_add.out"}},
      {"index_copy", index_copy, {"index_copy", "index_copy_", "index_copy.out"}},
      {"index_reduce", index_reduce, {"index_reduce", "index_reduce_", "index_reduce.out"}},
      {"scatter", scatter, {"scatter.src", "scatter_.src", "scatter.src_out"}},
      {"scatter", scatter, {"scatter.value", "scatter_.value", "scatter.value_out"}},
      {"scatter", scatter_with_reduce, {"scatter.reduce", "scatter_.reduce", "scatter.reduce_out"}},
      {"scatter",
       scatter_with_reduce,
       {"scatter.value_reduce", "scatter_.value_reduce", "scatter.value_reduce_out"}},
      {"scatter_add", scatter_add, {"scatter_add", "scatter_add_", "scatter_add.out"}},
      {"scatter_reduce",
       scatter_reduce,
       {"scatter_reduce.two", "scatter_reduce_.two", "scatter_reduce.two_out"}},
      {"put", put, {"put_"}},
      {"bincount", bincount, {"bincount"}},
      {"embedding_dense_backward", embedding_backward, {"embedding_dense_backward"}},
      {"embedding_bag_dense_backward", embedding_bag_backward, {"_embedding_bag_dense_backward"}},
      {"sparse_mm", sparse_mm, {"mm", "mm.out"}, Layouts::sparse},
      {"sparse_mm", sparse_addmm, {"addmm", "addmm_", "addmm.out"}, Layouts::sparse},
      {"sparse_sampled_addmm", sparse_sampled_addmm, {"sparse_sampled_addmm"}, Layouts::sparse},
      {"formula", run_formula, {"hipkiln::run_formula"}},
      {"sort_index", run_sort, {"hipkiln::sort_index"}},
  };
}

c10::OperatorHandle find_overload(std::string_view overload) {
  const std::size_t dot = std::min(overload.find('.'), overload.size());
  const std::string name =
      (overload.find("::") < dot ? "" : "aten::") + std::string(overload.substr(0, dot));
  const std::string suffix(overload.substr(std::min(dot + 1, overload.size())));
  return c10::Dispatcher::singleton().findSchemaOrThrow(name.c_str(), suffix.c_str());
}

class DispatcherSwitch final : public Switch {
 public:
  explicit DispatcherSwitch(ContextSource source) : backends_(std::move(source)) {}

  void set(const std::string& device_type, bool on) override {
    (device_type == "cpu" ? backends_.serves_cpu : backends_.serves_cuda) = on;
    if (!backends_.serves_cpu && !backends_.serves_cuda) {
      registrations_.clear();
    } else if (registrations_.empty()) {
      register_replacements();
    }
  }

  void release_contexts() override { backends_.launchers.close(); }
  void abandon_contexts() { backends_.launchers.abandon(); }

  [[nodiscard]] Stats stats() const override {
    Stats stats{{"served", {}}, {"passed", {}}};
    for (const auto& [name, tally] : tallies_) {
      if (tally->served > 0) stats["served"][name] = tally->served;
      if (tally->passed > 0) stats["passed"][name] = tally->passed;
    }
    return stats;
  }

 private:
  void register_replacements() {
    for (const auto& [name, serve, overloads, layouts] : served_operators()) {
      for (const std::string_view overload : overloads) {
        const c10::OperatorHandle op = find_overload(overload);
        if (!tallies_.contains(name)) tallies_[name] = &own_tallies_.emplace_back();
        auto kernel = c10::KernelFunction::makeFromBoxedFunctor(
            std::make_unique<Replacement>(op, serve, layouts, *tallies_[name], backends_));
        registrations_.push_back(c10::Dispatcher::singleton().registerImpl(
            op.operator_name(), Replacement::kKey, std::move(kernel), std::nullopt, nullptr,
            "hipkiln.torch.enable"));
      }
    }
  }

  Backends backends_;
  std::deque<Tally> own_tallies_;
  std::map<std::string, Tally*> tallies_{{"formula", &formula_tally}};
  std::vector<c10::RegistrationHandleRAII> registrations_;
};

}  // namespace

extern "C" Switch* hipkiln_aten_switch(ContextSource source) {
  static auto* const only = new DispatcherSwitch(std::move(source));
  pthread_atfork(nullptr, nullptr, [] { only->abandon_contexts(); });
  return only;
}

}  // namespace hipkiln::aten
