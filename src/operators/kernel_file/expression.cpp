#include "operators/kernel_file/expression.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

using enum Expression::Term::Kind;

class Parser {
 public:
  explicit Parser(Tokens& tokens) : tokens_(tokens) {}

  void sum(int depth) {
    product(depth);
    while (tokens_.peek() == "+" || tokens_.peek() == "-") {
      const std::string sign(tokens_.next());
      product(depth);
      terms.push_back({operation, sign});
    }
  }

  std::vector<Expression::Term> terms;

 private:
  void product(int depth) {
    factor(depth);
    while (tokens_.peek() == "*" || tokens_.peek() == "/" || tokens_.peek() == "%") {
      const std::string sign(tokens_.next());
      factor(depth);
      terms.push_back({operation, sign});
    }
  }

  void factor(int depth) {
    if (depth > kMaxExpressionDepth) {
      refuse("an expression is nested over the limit of {} deep", kMaxExpressionDepth);
    }
    if (tokens_.take("-")) {
      terms.push_back({number});
      factor(depth + 1);
      terms.push_back({operation, "-"});
    } else if (tokens_.take("(")) {
      sum(depth + 1);
      tokens_.expect(")");
    } else if (tokens_.at_name()) {
      named(std::string(tokens_.next()), depth);
    } else {
      terms.push_back({number, "", tokens_.integer("an integer, a name or '('")});
    }
  }

  void named(const std::string& name, int depth) {
    if (tokens_.take(".")) {
      tokens_.expect("stride");
      tokens_.expect("(");
      terms.push_back({stride, name, tokens_.integer("an axis, from 0")});
      tokens_.expect(")");
    } else if (tokens_.take("(")) {
      if (name != "ceil_div" && name != "min" && name != "max") {
        refuse("expected ceil_div, min or max, but found {}", quote(name));
      }
      sum(depth + 1);
      tokens_.expect(",");
      sum(depth + 1);
      tokens_.expect(")");
      terms.push_back({operation, name});
    } else {
      terms.push_back({variable, name});
    }
  }

  Tokens& tokens_;
};

// No operation on two 64-bit numbers overflows it.
__extension__ using Wide = __int128;

Wide apply(std::string_view sign, Wide a, Wide b, std::string_view text) {
  if (sign == "+") return a + b;
  if (sign == "-") return a - b;
  if (sign == "*") return a * b;
  if (sign == "min") return std::min(a, b);
  if (sign == "max") return std::max(a, b);
  if (b == 0) refuse("{} divides by zero", text);
  if (sign == "%") return a % b;
  const bool rounds_up = sign == "ceil_div" && a % b != 0 && (a < 0) == (b < 0);
  return a / b + (rounds_up ? 1 : 0);
}

}  // namespace

Expression Expression::parse(Tokens& tokens) {
  const std::string_view start = tokens.rest();
  Parser parser(tokens);
  parser.sum(0);
  return {std::move(parser.terms),
          std::string(trimmed(start.substr(0, start.size() - tokens.rest().size())))};
}

Expression Expression::of(std::int64_t value) {
  return {{{number, "", value}}, std::to_string(value)};
}

const Expression::Term* Expression::lone_variable() const {
  return terms.size() == 1 && terms.front().kind == variable ? &terms.front() : nullptr;
}

std::int64_t Expression::evaluate(const std::function<std::int64_t(const Term&)>& look_up) const {
  std::vector<std::int64_t> stack;
  stack.reserve(terms.size());
  for (const Term& term : terms) {
    if (term.kind != operation) {
      stack.push_back(term.kind == number ? term.number : look_up(term));
      continue;
    }
    const std::int64_t right = stack.back();
    stack.pop_back();
    const Wide result = apply(term.name, stack.back(), right, text);
    if (result < INT64_MIN || result > INT64_MAX) refuse("{} overflows 64 bits", text);
    stack.back() = static_cast<std::int64_t>(result);
  }
  return stack.back();
}

}  // namespace hipkiln
