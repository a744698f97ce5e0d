#include "problem/statement.h"

#include <algorithm>

#include "problem/dtype.h"
#include "problem/identity.h"
#include "problem/tensor.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {

struct Problem::Data {
  Statement statement;
  std::string identity;
};

Problem::Problem(std::string name, std::vector<Word> words) {
  Identity identity;
  identity.add(name);
  for (const Word& word : words) {
    identity.add(word.name);
    identity.add(word.value);
  }
  data_ =
      std::make_shared<Data>(Data{{std::move(name), std::move(words)}, std::move(identity).take()});
}

const Statement& Statement::of(const Problem& problem) { return problem.data_->statement; }

const std::string& Statement::identity_of(const Problem& problem) {
  return problem.data_->identity;
}

std::optional<std::string_view> Statement::formula() const {
  if (!operator_name.ends_with(';')) return std::nullopt;
  return std::string_view(operator_name).substr(0, operator_name.size() - 1);
}

Statement Statement::parse(std::string_view text) {
  Statement statement;
  if (const std::size_t end = text.find(';'); end != std::string_view::npos) {
    statement.operator_name = text.substr(0, end + 1);
    text.remove_prefix(end + 1);
  } else if (text.find('[') < text.find('=')) {
    refuse("{} looks like a formula, but has no ';' before its words", quote(trimmed(text)));
  }
  if (text.size() > kMaxProblemBytes) {
    refuse("a problem of {} bytes is over the limit of {}", text.size(), kMaxProblemBytes);
  }
  for (const std::string_view word : words_of(text)) {
    // Text from a web page or a word processor has spaces, minus signs and x's that only look
    // right.
    if (std::any_of(word.begin(), word.end(), [](unsigned char c) { return c > '\x7f'; })) {
      refuse("{} has a character that is not ASCII, such as a no-break space; type it again",
             quote(word));
    }
    if (const std::size_t equals = word.find('='); equals != std::string_view::npos) {
      statement.words.push_back(
          {std::string(word.substr(0, equals)), std::string(word.substr(equals + 1))});
    } else if (statement.formula()) {
      refuse("the word {} is not name=value, as all must be after a formula's ';'", quote(word));
    } else if (statement.operator_name.empty()) {
      statement.operator_name = word;
    } else {
      refuse("the word {} is not name=value, and {} already names the operator", quote(word),
             quote(statement.operator_name));
    }
  }
  return statement;
}

std::string value_text_of(const Word& word) {
  struct {
    std::string operator()(const Tensor& tensor) const { return text_of(tensor); }
    std::string operator()(std::int64_t number) const { return text_of(Scalar(number)); }
    std::string operator()(double number) const { return text_of(Scalar(number)); }
    std::string operator()(DType dtype) const { return std::string(name_of(dtype)); }
    std::string operator()(const std::string& text) const { return text; }
  } constexpr kValueText;
  return std::visit(kValueText, word.value);
}

std::string text_of(const Statement& statement) {
  std::string text = statement.operator_name;
  for (const Word& word : statement.words)
    text += fmt::format(" {}={}", word.name, value_text_of(word));
  return text;
}

}  // namespace hipkiln
