#include "operators/catalog.h"

#include "operators/builtin/builtin.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {

const Operator& Catalog::find(std::string_view name) {
  if (const Operator* op = find_builtin(name)) return *op;
  refuse("{}; the operators are {}",
         name.empty() ? "no operator is named" : "unknown operator " + quote(name),
         join(builtin_operators(), ", ", [](const Operator& op) { return op.signature.name; }));
}

CheckedProblem Catalog::check(const Problem& problem) {
  const Statement& statement = Statement::of(problem);
  return {find(statement.operator_name), statement};
}

}  // namespace hipkiln
