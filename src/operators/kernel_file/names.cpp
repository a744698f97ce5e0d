#include "operators/kernel_file/names.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

constexpr std::size_t kLongestName = 128;

constexpr std::string_view kKeywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
    "char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit continue decltype default delete do double dynamic_cast else enum explicit export "
    "extern false float for friend goto if inline int long mutable namespace new noexcept not "
    "not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires "
    "return short signed sizeof static static_assert static_cast struct switch template this "
    "thread_local throw true try typedef typeid typename union unsigned using virtual void "
    "volatile wchar_t while xor xor_eq";

constexpr std::string_view kGeneratedNames = "Args check_index hipkiln kiln warpSize INFINITY NAN";

// This list is closed. A built-in operator that is not on it yields to a kernel of its name.
constexpr std::string_view kReservedOperators =
    "where where.backward masked_fill masked_fill.backward index_select index_select.backward "
    "gather gather.backward gather_nd gather_nd.backward scatter index_reduce scatter_nd";

void expect_no_keyword(std::string_view name) {
  if (name.size() > kLongestName) {
    refuse("the name {} is over the limit of {} characters", quote(name), kLongestName);
  }
  if (has_word(kKeywords, name)) refuse("the name {} is a C++ keyword", quote(name));
}

}  // namespace

void expect_usable_name(std::string_view name) {
  expect_no_keyword(name);
  if (has_word(kGeneratedNames, name) || lower_case(name).starts_with("kiln_") ||
      name.starts_with("__")) {
    refuse("the name {} is reserved", quote(name));
  }
}

bool is_reserved_operator(std::string_view name) {
  return has_word(kReservedOperators, lower_case(name));
}

void expect_kernel_name(std::string_view name) {
  const auto is_allowed = [](char c) { return is_name_character(c) || c == '.' || c == '-'; };
  if (name.empty() || !is_name_character(name.front()) ||
      !std::all_of(name.begin(), name.end(), is_allowed)) {
    refuse("{} cannot name a kernel: use letters, digits and '_', and after the first '.' and '-'",
           quote(name));
  }
  expect_no_keyword(name);
  if (is_reserved_operator(name)) {
    refuse("the name {} is kept for a built-in operator", quote(name));
  }
}

}  // namespace hipkiln
