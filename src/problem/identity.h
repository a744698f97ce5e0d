#pragma once

#include <cstring>
#include <hipkiln/problem.hpp>
#include <string>
#include <type_traits>

namespace hipkiln {

// Strings values together, so that unequal sequences of them give unequal bytes.
class Identity {
 public:
  template <class Number>
  requires std::is_arithmetic_v<Number> || std::is_enum_v<Number>
  void add(Number number) { append(&number, sizeof number); }

  void add(const std::string& text) {
    add(static_cast<std::uint32_t>(text.size()));
    append(text.data(), text.size());
  }

  void add(const std::vector<std::int64_t>& numbers) {
    add(static_cast<std::uint32_t>(numbers.size()));
    for (const std::int64_t number : numbers) add(number);
  }

  void add(const Tensor& tensor) {
    add(tensor.dtype);
    add(tensor.sizes);
    add(tensor.strides);
  }

  template <class... Types>
  void add(const std::variant<Types...>& value) {
    add(static_cast<std::uint8_t>(value.index()));
    std::visit([this](const auto& held) { add(held); }, value);
  }

  template <class T>
  void add(const std::optional<T>& value) {
    add(value.has_value());
    if (value) add(*value);
  }

  [[nodiscard]] std::string take() && {
    bytes_.resize(size_);
    return std::move(bytes_);
  }

 private:
  // std::string::append is a call into the library, which would be most of a repeated prepare.
  void append(const void* data, std::size_t count) {
    if (size_ + count > bytes_.size()) bytes_.resize(2 * (size_ + count));
    std::memcpy(&bytes_[size_], data, count);
    size_ += count;
  }

  std::string bytes_ = std::string(320, '\0');
  std::size_t size_ = 0;
};

}  // namespace hipkiln
