#include "jit/miss.h"

#include <hipkiln/hipkiln.h>

#include <set>

#include "support/text.h"

namespace hipkiln {
namespace {

constexpr std::string_view kBeforeRelease = ", hipkiln ";

// The first release did not name itself.
std::string release_of(const cache::Label& label) {
  const std::size_t at = label.compiler.rfind(kBeforeRelease);
  return at == std::string::npos ? "0.1.0" : label.compiler.substr(at + kBeforeRelease.size());
}

// What stands in the way of the entries that have the key's source.
void note_relatives(const cache::Directory& directory, const cache::Key& key,
                    std::set<std::string>& notes) {
  for (const cache::StoredFile& file : directory.entries_like(key, 0)) {
    if (const auto flaw = directory.flaw_of(file.path)) {
      notes.insert(flaw->message);
    } else if (const auto entry = directory.read(file.path);
               entry && release_of(entry->label) == HIPKILN_VERSION) {
      notes.insert(fmt::format("it has the kernel for another target or other options: {} by {}",
                               entry->label.target, entry->label.compiler));
    }
  }
}

}  // namespace

std::string with_release(std::string_view compiler) {
  return fmt::format("{}{}{}", compiler, kBeforeRelease, HIPKILN_VERSION);
}

std::string why_it_lacks(const cache::Directory& directory, std::span<const cache::Key> keys) {
  if (const std::error_code error = directory.listing_error()) return error.message();
  std::set<std::string> notes;
  for (const cache::Key& key : keys) note_relatives(directory, key, notes);
  if (!notes.empty()) return join(notes, "; ");
  if (const auto folders = directory.unreadable_folders(); !folders.empty()) return folders.front();

  constexpr std::size_t kSample = 32;
  const std::vector<cache::StoredFile> sample = directory.entries(kSample);
  std::set<std::string> releases;
  for (const cache::StoredFile& file : sample) {
    if (const auto entry = directory.read(file.path)) releases.insert(release_of(entry->label));
  }
  if (sample.empty()) return "it has no entries";
  if (releases.empty() || releases.contains(HIPKILN_VERSION)) return "it has only other kernels";
  return fmt::format("it has entries of hipkiln {}; warm it again with this release, {}",
                     join(releases, " and "), HIPKILN_VERSION);
}

}  // namespace hipkiln
