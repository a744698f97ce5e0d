#pragma once

#include "operators/kernel_file/header.h"
#include "operators/kernel_file/kernel_path.h"
#include "operators/operator.h"

namespace hipkiln {

// An application's kernel: one source that describes its own arguments, as an operator.
class KernelFile {
 public:
  // Reads the header and all that the source includes. Nothing is compiled yet.
  KernelFile(std::string_view name, const SourceFile& file, const KernelPath& path);
  KernelFile(const KernelFile&) = delete;
  KernelFile& operator=(const KernelFile&) = delete;

  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] const Template& source() const { return source_; }
  [[nodiscard]] const Operator& op() const { return operator_; }

 private:
  void plan(Description problem, Schedule& schedule) const;

  Header header_;
  Template source_;
  Operator operator_;
};

}  // namespace hipkiln
