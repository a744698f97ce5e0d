#include "operators/kernel_file/edits.h"

#include <algorithm>
#include <functional>

namespace hipkiln {

std::size_t Edits::offset_of(std::string_view part) const {
  const bool is_code = std::greater_equal()(part.data(), code.data()) &&
                       std::less_equal()(part.data(), code.data() + code.size());
  return part.data() - (is_code ? code.data() : file.text.data());
}

void Edits::replace(std::string_view part, std::string text) {
  const std::string_view line_break = directive_around(part) != nullptr ? "\\\n" : "\n";
  for (auto lines = std::ranges::count(part, '\n'); lines > 0; --lines) text += line_break;
  texts_[{offset_of(part), offset_of(part) + part.size()}] += text;
}

void Edits::insert_after(std::string_view part, std::string text) {
  replace(part.substr(part.size()), std::move(text));
}

void Edits::replace_by_directive(std::string_view part, const std::string& directive) {
  const std::size_t end = offset_of(part) + part.size();
  const auto line = 1 + std::ranges::count(std::string_view(code).substr(0, end), '\n');
  texts_[{offset_of(part), end}] =
      '\n' + directive + '\n' + line_marker(static_cast<int>(line), file.name);
  adds_lines_ = true;
}

const Directive* Edits::directive_around(std::string_view part) const {
  const auto end_of = [&](const Directive& each) {
    return offset_of(each.written) + each.written.size();
  };
  const auto found = std::ranges::upper_bound(directives, offset_of(part), {}, end_of);
  return found != directives.end() && offset_of(found->written) <= offset_of(part) ? &*found
                                                                                   : nullptr;
}

std::string Edits::apply() && {
  for (const Directive& directive : directives) {
    if (!adds_lines_ || !directive.ends_branch()) continue;
    const std::size_t end = offset_of(directive.written) + directive.written.size();
    texts_[{end, end}] += directive.marker_after(file.name);
  }
  std::string text = line_marker(1, file.name);
  std::size_t done = 0;
  for (const auto& [range, replacement] : texts_) {
    if (range.first < done) continue;
    text.append(file.text, done, range.first - done) += replacement;
    done = range.second;
  }
  return text.append(file.text, done) + '\n';
}

}  // namespace hipkiln
