#include "support/temporary_directory.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "support/settings.h"

namespace hipkiln {

TemporaryDirectory::TemporaryDirectory() {
  const std::string configured = environment_variable("TMPDIR");
  const std::string parent = configured.empty() ? "/tmp" : configured;
  std::string name = parent + "/hipkiln-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(),
                            "the temporary directory (TMPDIR) " + parent + " is unusable");
  }
  path_ = std::filesystem::absolute(name);
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace hipkiln
