#include "jit/kernel_spec.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "kernel_sources/core/abi.h"
#include "support/text.h"

namespace hipkiln {
namespace {

std::size_t words_in(const Field& field) {
  constexpr std::size_t kDivisorWords = 3;
  if (field.kind == Field::Kind::walk) return 1 + kiln::kMaxAxes * (kDivisorWords + field.value);
  if (field.kind == Field::Kind::divisor) return kDivisorWords;
  return field.kind == Field::Kind::number ? 1 : 0;
}

// The three words of a kiln::Divisor (Granlund and Montgomery's round-up method). A kernel may
// read one that is 0, but does not divide by it.
void append_divisor(std::vector<std::uint64_t>& words, std::uint64_t value) {
  const std::uint64_t divisor = std::max<std::uint64_t>(value, 1);
  const std::uint64_t shift = std::bit_width(divisor - 1);
  const __uint128_t excess = (std::uint64_t{1} << shift) - divisor;
  words.insert(words.end(),
               {value, static_cast<std::uint64_t>((excess << 64) / divisor) + 1, shift});
}

void append_walk(std::vector<std::uint64_t>& words, const Field& walk) {
  const std::size_t operands = walk.value;
  const std::size_t end = words.size() + words_in(walk);
  words.push_back(walk.axes.size() / (1 + operands));
  for (std::size_t i = 0; i < walk.axes.size(); ++i) {
    if (i % (1 + operands) == 0) {
      append_divisor(words, walk.axes[i]);
    } else {
      words.push_back(walk.axes[i]);
    }
  }
  words.resize(end);
}

std::string describe_walk(const Field& walk) {
  const auto show = [](std::int64_t number) { return number < 0 ? "?" : std::to_string(number); };
  std::vector<std::string> axes;
  for (std::size_t i = 0; i < walk.axes.size(); i += 1 + walk.value) {
    const auto strides = std::span(walk.axes).subspan(i + 1, walk.value);
    const std::string size =
        walk.axes[i] == 0 && i + 1 + walk.value == walk.axes.size() ? "*" : show(walk.axes[i]);
    axes.push_back(fmt::format("{}:{}", size, join(strides, ",", show)));
  }
  return fmt::format("[{}]", join(axes, " "));
}

}  // namespace

KernelSpec KernelSpec::generic() const {
  KernelSpec spec{.source = source, .types = types, .form = Form::generic};
  spec.layout.reserve(layout.size());
  for (const Field& field : layout) {
    const std::int64_t kept = field.kind == Field::Kind::walk ? field.value : field.generic_value;
    spec.layout.push_back({.name = field.name, .kind = field.kind, .value = kept});
  }
  return spec;
}

std::vector<std::uint64_t> KernelSpec::layout_argument() const {
  std::vector<std::uint64_t> words;
  if (source->dialect != Dialect::builtin) return words;
  words.reserve(std::transform_reduce(layout.begin(), layout.end(), 0UL, std::plus(), words_in));
  for (const Field& field : layout) {
    if (field.kind == Field::Kind::number) words.push_back(field.value);
    if (field.kind == Field::Kind::divisor) append_divisor(words, field.value);
    if (field.kind == Field::Kind::walk) append_walk(words, field);
  }
  return words;
}

std::string KernelSpec::descriptor() const {
  std::string text = name();
  if (!types.empty()) text += fmt::format("<{}>", join(types, ","));
  if (form == Form::generic) return text + " generic";
  for (const Field& field : layout) {
    if (field.kind == Field::Kind::walk) {
      if (!field.axes.empty()) text += fmt::format(" {}={}", field.name, describe_walk(field));
    } else if (field.kind <= Field::Kind::divisor && field.value != 0) {
      text += fmt::format(" {}={}", field.name, field.value);
    }
  }
  if (!generated.empty() && source->dialect == Dialect::builtin) {
    text += " generated=" + Digest::of(generated).hex().substr(0, 8);
  }
  return form == Form::offsets64 ? text + " offsets=64" : text;
}

std::size_t KernelSpec::Hash::operator()(const KernelSpec& spec) const {
  std::size_t hash = std::hash<const Template*>()(spec.source);
  const auto mix = [&](std::size_t value) {
    hash = (std::rotl(hash, 23) ^ value) * 0x9e3779b97f4a7c15;
  };
  for (const std::string_view type : spec.types) mix(std::hash<std::string_view>()(type));
  mix(std::hash<std::string>()(spec.generated));
  for (const Field& field : spec.layout) {
    mix(field.value);
    for (const std::int64_t number : field.axes) mix(number);
  }
  return hash;
}

}  // namespace hipkiln
