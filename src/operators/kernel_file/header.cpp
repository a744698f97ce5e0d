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

using Term = Expression::Term;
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
  LineReader(Header& header, Mentions& mentions, const Directive& directive)
      : header_(header), mentions_(mentions), line_(directive.line), tokens_(directive.rest) {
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
    if (tokens_.take("tune")) return read_tune();
    if (tokens_.take("dynamic")) return read_dynamic();
    if (tokens_.take("require")) return read_requirement();
    if (tokens_.take("launch")) return read_launch();
    tokens_.refuse_next(
        "type, input, output, inout, workspace, scalar, constant, tune, dynamic, require or "
        "launch");
  }

 private:
  Expression read_expression() { return Expression::parse(tokens_, header_.wave); }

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
    tensor.axes.push_back({read_expression()});
    if (!tokens_.take("...")) return;
    if (tensor.axes.size() > 1 || tensor.axes.front().size.lone_variable() == nullptr) {
      refuse("'...' may follow only a name that is the first size");
    }
    tensor.merges_leading_axes = true;
  }

  void read_flag(Header::Tensor& tensor) {
    if (tokens_.take("optional")) {
      tensor.optional = true;
    } else if (tokens_.take("contiguous")) {
      tensor.contiguous = true;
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
      tokens_.refuse_next(tensor.kind == TensorKind::output
                              ? "optional, contiguous, inplace= or align="
                              : "optional, contiguous or align=");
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
      Expression value = read_expression();
      if (value.has_term([](const Term& term) {
            return term.kind != Term::Kind::operation && !term.name.empty();
          })) {
        constant.derived_default = std::move(value);
      } else {
        constant.default_value = value.evaluate({});
      }
    } else if (!tokens_.at_end() && tokens_.peek() != "macro") {
      tokens_.refuse_next("'=', macro or the end of the line");
    }
    constant.is_macro = tokens_.take("macro");
    tokens_.expect_end();
    header_.variables.push_back(std::move(constant));
  }

  void read_tune() {
    TunedConstant tuned{line_, tokens_.name("a constant's name")};
    do {
      const std::int64_t sign = tokens_.take("-") ? -1 : 1;
      const std::int64_t value = sign * tokens_.integer("an integer");
      if (std::ranges::count(tuned.values, value) > 0) refuse("{} is listed twice", value);
      tuned.values.push_back(value);
    } while (tokens_.take(",") || !tokens_.at_end());
    mentions_.tuned.push_back(std::move(tuned));
  }

  void read_dynamic() {
    constexpr std::string_view kExpected = "a size, or a stride such as x.stride(0)";
    do {
      if (!tokens_.at_name()) tokens_.refuse_next(kExpected);
      const Expression named = read_expression();
      if (named.terms.size() > 1 || named.terms.front().name.empty() ||
          named.terms.front().kind == Term::Kind::width)
        refuse("expected {}, but found {}", kExpected, quote(named.text));
      mentions_.dynamic.push_back({line_, named.terms.front()});
    } while (tokens_.take(",") || !tokens_.at_end());
  }

  void read_requirement() {
    header_.requirements.push_back({line_, read_expression()});
    if (!header_.requirements.back().condition.is_condition()) {
      tokens_.refuse_next("one of == != < <= > >=");
    }
    tokens_.expect_end();
  }

  void read_launch() {
    Header::Launch launch{line_, read_function()};
    if (tokens_.take("<")) launch.template_arguments = read_arguments(">");
    if (tokens_.take("(")) launch.arguments = read_arguments(")");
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
      values.front() = read_expression();
      for (Expression& value : values.subspan(1)) {
        value = tokens_.take(",") ? read_expression() : Expression::of(1);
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
    if (tokens_.at_name() && ahead.peek() != "=") {
      std::string function(tokens_.next());
      while (tokens_.take("::")) function += "::" + tokens_.name("a function's name");
      return function;
    }
    const Tokens own(header_.name);
    if (!own.at_name() || own.peek() != header_.name) {
      refuse("expected a function's name, since {} is not one", quote(header_.name));
    }
    return header_.name;
  }

  // What they mean depends on the other lines.
  std::vector<Header::Argument> read_arguments(std::string_view closing) {
    std::vector<Header::Argument> arguments;
    for (const std::string_view text : tokens_.take_list(closing)) {
      if (text.empty()) refuse("argument {} is empty", arguments.size() + 1);
      arguments.push_back({std::string(text)});
    }
    return arguments;
  }

  Header& header_;
  Mentions& mentions_;
  int line_;
  Tokens tokens_;
};

}  // namespace

Header Header::read(std::string name, std::string file, std::string_view source, int wave) {
  Header header{std::move(name), std::move(file), wave};
  Mentions mentions;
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
      LineReader(header, mentions, directive).read();
      header.uses_wave |= directive.rest.find("warpSize") != std::string::npos;
    });
  }
  if (header.launches.empty()) {
    refuse("{}: expected a line such as '#pragma hipkiln launch blocks=1 threads=256'",
           header.file);
  }
  resolve(header, std::move(mentions));
  return header;
}

std::size_t Header::tensor_position(std::string_view tensor) const {
  const auto is_named = [&](const Tensor& declared) { return declared.name == tensor; };
  return std::find_if(tensors.begin(), tensors.end(), is_named) - tensors.begin();
}

bool Header::is_dynamic(const Expression& expression) const {
  return expression.has_term([&](const Term& term) {
    if (term.kind == Term::Kind::variable) return variables[term.position].dynamic;
    return term.kind == Term::Kind::stride &&
           tensors[term.position].axes[term.number].dynamic_stride;
  });
}

bool Header::has_fixed_threads(std::size_t launch) const {
  return std::ranges::none_of(launches[launch].threads,
                              [&](const Expression& count) { return is_dynamic(count); });
}

std::string Header::Tensor::form() const {
  return fmt::format("{}[{}]", element.name, join(axes, ", ", [&](const Axis& axis) {
                       const bool merges = merges_leading_axes && &axis == &axes.front();
                       return axis.size.text + (merges ? "..." : "");
                     }));
}

}  // namespace hipkiln
