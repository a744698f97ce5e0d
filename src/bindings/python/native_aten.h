#pragma once

#include "bindings/python/hipkiln/torch/_switch/aten/bridge.h"
#include "executor/engine.h"

namespace hipkiln {

std::unique_ptr<aten::SharedContext> share(Engine& engine);

// `path` is the aten part, built for the PyTorch of this process. It is never unloaded.
aten::Switch& load_switch(const std::string& path, aten::ContextSource source);

}  // namespace hipkiln
