#include "executor/recorder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "support/text.h"

namespace hipkiln {
namespace {

struct SplitLine {
  std::size_t hash;  // Of the operator, and the tensors that have sizes.
  std::string
      rest;  // Which of these words are scalars is known only with the operator's signature.
};

SplitLine split_line(std::string_view line) {
  line = line.substr(0, line.find('#'));
  const std::size_t formula_length = line.find(';') + 1;  // 0 if there is none.
  std::string fixed = join(words_of(line.substr(0, formula_length)), " ");
  std::string rest;
  for (const std::string_view word : words_of(line.substr(formula_length))) {
    const bool may_be_scalar =
        word.find('=') != std::string_view::npos && word.find(':') == std::string_view::npos;
    (may_be_scalar ? rest : fixed).append(word) += ' ';
  }
  return {std::hash<std::string>()(fixed), std::move(rest)};
}

std::vector<std::string_view> without_scalars(std::string_view text, const Signature& signature) {
  std::vector<std::string_view> words = words_of(text);
  for (const Attribute& attribute : signature.attributes) {
    if (attribute.kind != Attribute::Kind::number) continue;
    std::erase_if(words,
                  [&](std::string_view word) { return Assignment(word).name == attribute.name; });
  }
  return words;
}

}  // namespace

void Recorder::record(const Description& problem) {
  if (path_.empty()) return;
  const std::string line = text_of(problem);
  const std::lock_guard lock(mutex_);
  if (has(line, *problem.signature)) return;
  try {
    File file = File::open(path_, O_RDWR | O_CREAT | O_APPEND);
    {
      const FileLock exclusive(file);
      const bool mid_line = read_new_lines(file);
      if (has(line, *problem.signature)) return;
      file.write(fmt::format("{}{}\n", mid_line ? "\n" : "", line));
      read_so_far_.second = lseek(file.get(), 0, SEEK_END);
    }
    file.close();
    note(line);
  } catch (const std::system_error& error) {
    if (!std::exchange(warned_, true)) {
      log_.warn(fmt::format("cannot record problems in {}: {}", path_, error.code().message()));
    }
  }
}

bool Recorder::read_new_lines(const File& file) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  auto& [inode, bytes] = read_so_far_;
  if (inode != status.st_ino || bytes > status.st_size) read_so_far_ = {status.st_ino, 0};
  lseek(file.get(), bytes, SEEK_SET);
  each_line(file.read(status.st_size - bytes), [&](std::string_view line) { note(line); });
  bytes = status.st_size;
  return file.ends_mid_line();
}

void Recorder::note(std::string_view line) {
  auto [hash, rest] = split_line(line);
  lines_.emplace(hash, std::move(rest));
}

bool Recorder::has(std::string_view line, const Signature& signature) const {
  const auto [hash, rest] = split_line(line);
  const std::vector<std::string_view> wanted = without_scalars(rest, signature);
  const auto [first, end] = lines_.equal_range(hash);
  return std::any_of(first, end, [&](const auto& known) {
    return without_scalars(known.second, signature) == wanted;
  });
}

}  // namespace hipkiln
