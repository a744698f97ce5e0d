#pragma once

#include "operators/kernel_file/header.h"
#include "operators/kernel_file/kernel_path.h"
#include "operators/operator.h"

namespace hipkiln {

struct Sources;

// An application's kernel: one source that describes its own arguments, as an operator. A header
// that uses warpSize makes another one for each width of a wave.
class KernelFile {
 public:
  // Reads the header and all that the source includes. Nothing is compiled yet.
  KernelFile(std::string_view name, const SourceFile& file, const KernelPath& path);
  KernelFile(const KernelFile&) = delete;
  KernelFile& operator=(const KernelFile&) = delete;

  [[nodiscard]] const Header& header(int wave = 32) const { return reading_for(wave).header; }
  [[nodiscard]] const Operator& op(int wave = 32) const { return reading_for(wave).op; }
  [[nodiscard]] const Template& source() const { return source_; }

 private:
  struct Reading {
    Reading(Header header, const Template& source);
    Reading(const Reading&) = delete;
    Reading& operator=(const Reading&) = delete;

    Header header;
    Operator op;
  };

  [[nodiscard]] const Reading& reading_for(int wave) const {
    return wave == 64 && wide_ ? *wide_ : narrow_;
  }
  [[nodiscard]] Template template_of(Sources sources) const;

  Reading narrow_;
  std::optional<Reading> wide_;
  Template source_;
};

}  // namespace hipkiln
