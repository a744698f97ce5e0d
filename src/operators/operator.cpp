#include "operators/operator.h"

#include "problem/binding.h"
#include "support/error.h"

namespace hipkiln {

CheckedProblem::CheckedProblem(const Operator& op, const Statement& statement)
    : Description(bind_words(op.signature, statement)), op_(&op) {
  try {
    for (const std::size_t i : present()) complete_tensor(i);
    op.complete(*this);
  } catch (const Error& error) {
    refuse("{} (in: {})", error.what(), text_of(bind_words(op.signature, statement)));
  }
}

Schedule CheckedProblem::schedule(const Choices& choices) const {
  Schedule schedule(*this, choices);
  op_->plan(*this, schedule);
  return schedule;
}

}  // namespace hipkiln
