#include "cli/npy.h"

#include <algorithm>
#include <regex>

#include "reference/array.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln::cli {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLongestHeader = 4096;

bool is_numpys(DType dtype) {
  return !is_float(dtype) || (width_of(dtype) > 1 && dtype != DType::bf16);
}

// Without its byte order. A dtype that NumPy lacks is written as its bits.
std::string code_of(DType dtype) {
  if (dtype == DType::boolean) return "b1";
  const char kind = !is_numpys(dtype) || is_unsigned(dtype) ? 'u' : is_float(dtype) ? 'f' : 'i';
  return fmt::format("{}{}", kind, width_of(dtype));
}

// Its bits may also be raw, as ml_dtypes saves them, or signed, as PyTorch's view gives them.
bool holds_bits_of(std::string_view code, DType dtype) {
  const std::string raw = fmt::format("V{0} i{0} f1", width_of(dtype));
  const bool is_raw = has_word(raw, code) && code.substr(1) == std::to_string(width_of(dtype));
  return code == code_of(dtype) || (!is_numpys(dtype) && is_raw);
}

struct Content {
  std::string code;
  bool is_big_endian;
  bool is_column_major;
  Shape sizes;
  std::string_view data;
};

Content parse(std::string_view file) {
  if (!file.starts_with(kMagic) || file.size() < 12) refuse("it is not in NumPy's .npy format");
  const std::size_t start = file[kMagic.size()] == 1 ? 10 : 12;
  std::uint32_t length = 0;
  std::memcpy(&length, file.data() + 8, start - 8);
  if (length > std::min(kLongestHeader, file.size() - start))
    refuse("its header is cut short or too long");
  const std::string header(file.substr(start, length));
  const auto field = [&](const char* key, const char* pattern) {
    std::smatch match;
    if (!std::regex_search(header, match,
                           std::regex(fmt::format(R"(['"]{}['"]\s*:\s*{})", key, pattern)))) {
      refuse("its header has no plain {}: {}", key, quote(trimmed(header)));
    }
    return match.str(1);
  };
  const std::string type = field("descr", R"(['"]([<>|=]\w+)['"])");
  Content content{type.substr(1),
                  type.front() == '>',
                  field("fortran_order", "(True|False)") == "True",
                  {},
                  file.substr(start + length)};
  const std::string shape = field("shape", R"(\(([\d, ]*)\))");
  for (const std::string_view size : split(shape, ',')) {
    if (!trimmed(size).empty())
      content.sizes.push_back(parse_number<std::int64_t>(trimmed(size)).value_or(-1));
  }
  return content;
}

Tensor layout_of(const Content& content, DType dtype) {
  Tensor tensor{dtype, content.sizes};
  if (content.is_column_major) std::ranges::reverse(tensor.sizes);
  complete(tensor);
  if (content.is_column_major) {
    std::ranges::reverse(tensor.sizes);
    std::ranges::reverse(tensor.strides);
  }
  return tensor;
}

}  // namespace

bool is_npy_path(std::string_view path) { return lower_case(path).ends_with(".npy"); }

void read_npy(std::string_view file, const Tensor& tensor, char* memory) {
  const Content content = parse(file);
  // People keep a dtype that NumPy lacks in f32.
  const bool rounds = !is_numpys(tensor.dtype) && content.code == "f4";
  if (!rounds && !holds_bits_of(content.code, tensor.dtype)) {
    refuse("its dtype is NumPy's {}, and {} takes {}{}", content.code, name_of(tensor.dtype),
           code_of(tensor.dtype), is_numpys(tensor.dtype) ? "" : " for its bits, or f4");
  }
  if (content.sizes != tensor.sizes) refuse("its shape is ({})", join(content.sizes, ", "));
  const Tensor layout = layout_of(content, rounds ? DType::f32 : tensor.dtype);
  const std::int64_t width = width_of(layout.dtype);
  if (content.data.size() != reference::stored_bytes(layout)) {
    refuse("it has {} bytes of data, and its header says {}", content.data.size(),
           reference::stored_bytes(layout));
  }
  std::string data(content.data);
  for (auto element = data.begin(); content.is_big_endian && element != data.end();
       element += width) {
    std::reverse(element, element + width);
  }
  const reference::Array from(layout, data.data());
  const reference::Array to(tensor, memory);
  const auto bits_at = [&](const Shape& at) {
    return rounds ? encode(static_cast<double>(from.real(at)), tensor.dtype) : from.bits(at);
  };
  reference::each_position(tensor.sizes, [&](const Shape& at) { to.set(at, bits_at(at)); });
  if (strides_nest(tensor)) return;
  reference::each_position(tensor.sizes, [&](const Shape& at) {
    if (to.bits(at) != bits_at(at))
      refuse("its element [{}] differs from one whose memory it shares", join(at, ","));
  });
}

std::string npy_of(const Tensor& tensor, const char* memory) {
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kStart = 10;
  const std::int64_t width = width_of(tensor.dtype);
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   width == 1 ? '|' : '<', code_of(tensor.dtype),
                                   join(tensor.sizes, ", "), tensor.sizes.size() == 1 ? "," : "");
  header.append(kAlignment - 1 - (kStart + header.size()) % kAlignment, ' ') += '\n';
  std::string file(kMagic);
  file += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  file += header;
  const reference::Array array(tensor, const_cast<char*>(memory));
  reference::each_position(tensor.sizes,
                           [&](const Shape& at) { file.append(array.address(at), width); });
  return file;
}

}  // namespace hipkiln::cli
