#pragma once

#include <span>
#include <string>

#include "cache/directory.h"

namespace hipkiln {

// An entry's label names the release with the compiler, so that a miss can tell it is of another.
std::string with_release(std::string_view compiler);

// Why a directory serves none of these keys, such as "it has no entries".
std::string why_it_lacks(const cache::Directory& directory, std::span<const cache::Key> keys);

}  // namespace hipkiln
