#include "operators/kernel_file/expression.h"

#include <algorithm>
#include <bit>
#include <span>

#include "problem/dtype.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

using Term = Expression::Term;
using enum Term::Kind;

// From the loosest to the tightest.
constexpr std::array<std::string_view, 4> kSigns{"== !=", "< <= > >=", "+ -", "* / %"};

class Parser {
 public:
  Parser(Tokens& tokens, int wave) : tokens_(tokens), wave_(wave) {}

  void choice(int depth) {
    joined(0, depth);
    if (!tokens_.take("?")) return;
    choice(depth + 1);
    tokens_.expect(":");
    choice(depth + 1);
    terms.push_back({operation, "?", 3});
  }

  std::vector<Term> terms;

 private:
  void joined(std::size_t level, int depth) {
    if (level == kSigns.size()) return factor(depth);
    joined(level + 1, depth);
    while (has_word(kSigns.at(level), tokens_.peek())) {
      const std::string sign(tokens_.next());
      joined(level + 1, depth);
      terms.push_back({operation, sign, 2});
    }
  }

  void factor(int depth) {
    if (depth > kMaxExpressionDepth) {
      refuse("an expression is nested over the limit of {} deep", kMaxExpressionDepth);
    }
    if (tokens_.take("-")) {
      terms.push_back({number});
      factor(depth + 1);
      terms.push_back({operation, "-", 2});
    } else if (tokens_.take("(")) {
      choice(depth + 1);
      tokens_.expect(")");
    } else if (tokens_.take("warpSize")) {
      terms.push_back({number, "", wave_});
    } else if (tokens_.take("sizeof")) {
      size_of();
    } else if (tokens_.at_name()) {
      named(std::string(tokens_.next()), depth);
    } else {
      terms.push_back({number, "", tokens_.integer("an integer, a name or '('")});
    }
  }

  void size_of() {
    tokens_.expect("(");
    const std::string name = tokens_.name("a dtype or a type");
    const std::optional<DType> dtype = find_dtype(name);
    terms.push_back(dtype ? Term{number, "", width_of(*dtype)} : Term{width, name});
    tokens_.expect(")");
  }

  void named(const std::string& name, int depth) {
    if (tokens_.take(".")) {
      tokens_.expect("stride");
      tokens_.expect("(");
      terms.push_back({stride, name, tokens_.integer("an axis, from 0")});
      tokens_.expect(")");
    } else if (tokens_.take("(")) {
      if (!has_word("ceil_div min max next_pow2", name)) {
        refuse("expected ceil_div, min, max, next_pow2 or sizeof, but found {}", quote(name));
      }
      const int operands = name == "next_pow2" ? 1 : 2;
      for (int i = 1; i <= operands; ++i) {
        choice(depth + 1);
        tokens_.expect(i < operands ? "," : ")");
      }
      terms.push_back({operation, name, operands});
    } else {
      terms.push_back({variable, name});
    }
  }

  Tokens& tokens_;
  int wave_;
};

// No operation on two 64-bit numbers overflows it.
__extension__ using Wide = __int128;

// A fault counts only if it reaches the result.
struct Value {
  Wide number = 0;
  const char* fault = nullptr;
};

bool is_comparison(std::string_view sign) {
  return has_word(kSigns[0], sign) || has_word(kSigns[1], sign);
}

bool holds(Wide left, std::string_view comparison, Wide right) {
  if (comparison == "!=") return left != right;
  if (left == right) return comparison.ends_with('=');
  return comparison.starts_with(left < right ? '<' : '>');
}

Value result_of(std::string_view sign, std::span<const Value> operands) {
  const Wide a = operands.front().number;
  const Wide b = operands.back().number;
  if (sign == "?" && operands.front().fault == nullptr) return operands[a != 0 ? 1 : 2];
  for (const Value& operand : operands) {
    if (operand.fault != nullptr) return operand;
  }
  if (sign == "+") return {a + b};
  if (sign == "-") return {a - b};
  if (sign == "*") return {a * b};
  if (sign == "min") return {std::min(a, b)};
  if (sign == "max") return {std::max(a, b)};
  if (sign == "next_pow2") return {std::bit_ceil(static_cast<std::uint64_t>(std::max<Wide>(a, 1)))};
  if (!has_word("/ % ceil_div", sign)) return {holds(a, sign, b) ? 1 : 0};
  if (b == 0) return {.fault = "divides by zero"};
  if (sign == "%") return {a % b};
  const bool rounds_up = sign == "ceil_div" && a % b != 0 && (a < 0) == (b < 0);
  return {a / b + (rounds_up ? 1 : 0)};
}

}  // namespace

Expression Expression::parse(Tokens& tokens, int wave) {
  const std::string_view start = tokens.rest();
  Parser parser(tokens, wave);
  parser.choice(0);
  return {std::move(parser.terms),
          std::string(trimmed(start.substr(0, start.size() - tokens.rest().size())))};
}

Expression Expression::of(std::int64_t value) {
  return {{{number, "", value}}, std::to_string(value)};
}

const Term* Expression::lone_variable() const {
  return terms.size() == 1 && terms.front().kind == variable ? &terms.front() : nullptr;
}

bool Expression::is_condition() const {
  return terms.back().name == "?" || is_comparison(terms.back().name);
}

bool Expression::has_term(const std::function<bool(const Term&)>& is_wanted) const {
  return std::ranges::any_of(terms, is_wanted);
}

std::int64_t Expression::evaluate(const std::function<std::int64_t(const Term&)>& look_up) const {
  std::vector<Value> stack;
  stack.reserve(terms.size());
  for (const Term& term : terms) {
    if (term.kind != operation) {
      stack.push_back({term.kind == number ? term.number : look_up(term)});
      continue;
    }
    const Value result = result_of(term.name, std::span(stack).last(term.number));
    stack.resize(stack.size() - term.number);
    const bool overflows = result.number < INT64_MIN || result.number > INT64_MAX;
    stack.push_back(overflows ? Value{.fault = "overflows 64 bits"} : result);
  }
  if (stack.back().fault != nullptr) refuse("{} {}", text, stack.back().fault);
  return static_cast<std::int64_t>(stack.back().number);
}

}  // namespace hipkiln
