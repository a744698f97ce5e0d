// Reads each line of a header by itself. resolve.cpp then joins them up.

#include "operators/kernel_file/header.h"

#include <algorithm>
#include <bit>
#include <span>

#include "jit/directives.h"
#include "operators/kernel_file/resolve.h"
#include "problem/dtype.h"
#include "problem/tensor.h"
#include "support/text.h"

namespace hipkiln {
namespace {

using TensorKind = Header::Tensor::Kind;
using VariableKind = Header::Variable::Kind;

// A float may be written as in C++, with its suffix.
Scalar parse_default(std::string_view text) {
  std::string number = lower_case(text);
  if (number.ends_with('f') && !number.ends_with("inf")) number.pop_back();
  return parse_scalar(number);
}

// Also a line that was meant as one, with a no-break space or other case, so that it is refused.
// A compiler would pass over it in silence.
bool is_header_line(const Directive& directive) {
  const std::string& rest = directive.rest;
  const auto word = std::find_if(rest.begin(), rest.end(), is_name_character);
  return directive.name == "pragma" &&
         equal_ignoring_case({word, std::find_if_not(word, rest.end(), is_name_character)},
                             "hipkiln");
}

class LineReader {
 public:
  LineReader(Header& header, std::vector<DynamicTerm>& dynamic, const Directive& directive)
      : header_(header), dynamic_(dynamic), line_(directive.line), tokens_(directive.rest) {
    tokens_.expect("hipkiln");
  }

  void read() {
    if (tokens_.take("type")) return read_type();
    if (tokens_.take("input")) return read_tensor(TensorKind::input);
    if (tokens_.take("output")) return read_tensor(TensorKind::output);
    if (tokens_.take("inout")) return read_tensor(TensorKind::inout);
    if (tokens_.take("workspace")) return read_tensor(TensorKind::workspace);
    if (tokens_.take("scalar")) return read_scalar();
    if (tokens_.take("constant")) return read_constant();
    if (tokens_.take("dynamic")) return read_dynamic();
    if (tokens_.take("require")) return read_requirement();
    if (tokens_.take("launch")) return read_launch();
    tokens_.refuse_next(
        "type, input, output, inout, workspace, scalar, constant, dynamic, require or launch");
  }

 private:
  void read_type() {
    Header::Type type{line_, tokens_.name("the type's name"), {}};
    while (!tokens_.at_end())
      type.choices.push_back(parse_dtype(lower_case(tokens_.name("a dtype"))));
    header_.types.push_back(std::move(type));
  }

  void read_tensor(TensorKind kind) {
    Header::Tensor tensor{line_, kind, tokens_.name("the tensor's name")};
    tensor.element.name = tokens_.name("a dtype or a type");
    tokens_.expect("[");
    while (!tokens_.take("]")) {
      if (!tensor.axes.empty() && !tokens_.take(",")) tokens_.refuse_next("',' or ']'");
      read_axis(tensor);
    }
    while (kind != TensorKind::workspace && !tokens_.at_end()) read_flag(tensor);
    tokens_.expect_end();
    header_.tensors.push_back(std::move(tensor));
  }

  void read_axis(Header::Tensor& tensor) {
    if (tensor.axes.size() == kMaxRank) refuse("the rank is over the limit of {}", kMaxRank);
    tensor.axes.push_back({Expression::parse(tokens_)});
    if (!tokens_.take("...")) return;
    if (tensor.axes.size() > 1 || tensor.axes.front().size.lone_variable() == nullptr) {
      refuse("'...' may follow only a name that is the first size");
    }
    tensor.merges_leading_axes = true;
  }

  void read_flag(Header::Tensor& tensor) {
    if (tokens_.take("optional")) {
      tensor.optional = true;
    } else if (tokens_.take("align")) {
      tokens_.expect("=");
      tensor.alignment = tokens_.integer("a number of bytes");
      if (!std::has_single_bit(static_cast<std::uint64_t>(tensor.alignment))) {
        refuse("align={} is not a power of two", tensor.alignment);
      }
    } else if (tensor.kind == TensorKind::output && tokens_.take("inplace")) {
      tokens_.expect("=");
      tensor.in_place_of.push_back(tokens_.name("an input's name"));
    } else {
      tokens_.refuse_next(tensor.kind == TensorKind::output ? "optional, inplace= or align="
                                                            : "optional or align=");
    }
  }

  void read_scalar() {
    Header::Variable scalar{line_, VariableKind::scalar, tokens_.name("the scalar's name")};
    scalar.element = {tokens_.name("a dtype or a type")};
    if (tokens_.take("=")) scalar.default_value = parse_default(tokens_.take_rest());
    if (!tokens_.at_end()) tokens_.refuse_next("'=' or the end of the line");
    header_.variables.push_back(std::move(scalar));
  }

  void read_constant() {
    Header::Variable constant{line_, VariableKind::constant, tokens_.name("the constant's name")};
    if (tokens_.take("=")) {
      constant.default_value =
          Expression::parse(tokens_).evaluate([](const Expression::Term& term) -> std::int64_t {
            refuse("expected an integer, but found {}", quote(term.name));
          });
    } else if (!tokens_.at_end()) {
      tokens_.refuse_next("'=' or the end of the line");
    }
    tokens_.expect_end();
    header_.variables.push_back(std::move(constant));
  }

  void read_dynamic() {
    constexpr std::string_view kExpected = "a size, or a stride such as x.stride(0)";
    do {
      if (!tokens_.at_name()) tokens_.refuse_next(kExpected);
      const Expression named = Expression::parse(tokens_);
      if (named.terms.size() > 1) refuse("expected {}, but found {}", kExpected, quote(named.text));
      dynamic_.push_back({line_, named.terms.front()});
    } while (tokens_.take(",") || !tokens_.at_end());
  }

  void read_requirement() {
    constexpr std::array<std::string_view, 6> kComparisons{"==", "!=", "<", "<=", ">", ">="};
    Expression left = Expression::parse(tokens_);
    if (std::count(kComparisons.begin(), kComparisons.end(), tokens_.peek()) == 0) {
      tokens_.refuse_next("one of " + join(kComparisons, " "));
    }
    std::string comparison(tokens_.next());
    header_.requirements.push_back(
        {line_, std::move(left), std::move(comparison), Expression::parse(tokens_)});
    tokens_.expect_end();
  }

  void read_launch() {
    Header::Launch launch{line_, read_function(), {}, {}, {}};
    while (!tokens_.at_end()) {
      const std::string_view key = tokens_.peek();
      const std::span<Expression> values = key == "blocks" ? std::span<Expression>(launch.blocks)
                                           : key == "threads"
                                               ? std::span<Expression>(launch.threads)
                                               : std::span(&launch.shared_bytes, 1);
      if (values.size() == 1 && key != "shared")
        tokens_.refuse_next("blocks=, threads= or shared=");
      if (!values.front().terms.empty()) refuse("{}= is given twice", key);
      tokens_.next();
      tokens_.expect("=");
      values.front() = Expression::parse(tokens_);
      for (Expression& value : values.subspan(1)) {
        value = tokens_.take(",") ? Expression::parse(tokens_) : Expression::of(1);
      }
    }
    if (launch.blocks.front().terms.empty()) tokens_.refuse_next("blocks=");
    if (launch.threads.front().terms.empty()) tokens_.refuse_next("threads=");
    if (launch.shared_bytes.terms.empty()) launch.shared_bytes = Expression::of(0);
    header_.launches.push_back(std::move(launch));
  }

  std::string read_function() {
    Tokens ahead = tokens_;
    ahead.next();
    if (tokens_.at_name() && ahead.peek() != "=") return std::string(tokens_.next());
    const Tokens own(header_.name);
    if (!own.at_name() || own.peek() != header_.name) {
      refuse("expected a function's name, since {} is not one", quote(header_.name));
    }
    return header_.name;
  }

  Header& header_;
  std::vector<DynamicTerm>& dynamic_;
  int line_;
  Tokens tokens_;
};

}  // namespace

Header Header::read(std::string name, std::string file, std::string_view source) {
  Header header{std::move(name), std::move(file)};
  std::vector<DynamicTerm> dynamic;
  std::size_t lines = 0;
  for (const Directive& directive : directives_of(source)) {
    if (!is_header_line(directive)) continue;
    at_line(header, directive.line, [&] {
      if (directive.depth > 0) refuse("a #pragma hipkiln line may not stand inside an #if");
      if (++lines > kMaxHeaderLines) {
        refuse("the header is over the limit of {} lines", kMaxHeaderLines);
      }
      if (directive.rest.size() > kMaxHeaderLineBytes) {
        refuse("the line is over the limit of {} bytes", kMaxHeaderLineBytes);
      }
      LineReader(header, dynamic, directive).read();
    });
  }
  if (header.launches.empty()) {
    refuse("{}: expected a line such as '#pragma hipkiln launch blocks=1 threads=256'",
           header.file);
  }
  resolve(header, std::move(dynamic));
  return header;
}

std::size_t Header::tensor_position(std::string_view tensor) const {
  const auto is_named = [&](const Tensor& declared) { return declared.name == tensor; };
  return std::find_if(tensors.begin(), tensors.end(), is_named) - tensors.begin();
}

std::string Header::Tensor::form() const {
  return fmt::format("{}[{}]", element.name, join(axes, ", ", [&](const Axis& axis) {
                       const bool merges = merges_leading_axes && &axis == &axes.front();
                       return axis.size.text + (merges ? "..." : "");
                     }));
}

}  // namespace hipkiln
