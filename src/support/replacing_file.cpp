#include "support/replacing_file.h"

#include <fcntl.h>

#include "support/digest.h"

namespace hipkiln {

ReplacingFile::ReplacingFile(std::filesystem::path name)
    : name_(std::move(name)),
      temporary_(name_.parent_path() / (Digest::random().hex() + ".kiln-part")),
      file_(File::open(temporary_, O_WRONLY | O_CREAT | O_EXCL)) {}

ReplacingFile::~ReplacingFile() {
  std::error_code already_renamed;
  std::filesystem::remove(temporary_, already_renamed);
}

void ReplacingFile::write(std::string_view bytes) {
  file_.write(bytes);
  file_.close();
}

void ReplacingFile::publish() const { std::filesystem::rename(temporary_, name_); }

}  // namespace hipkiln
