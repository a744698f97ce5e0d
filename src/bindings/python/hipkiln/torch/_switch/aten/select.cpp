#include <ATen/ops/result_type.h>

#include "operators.h"

namespace hipkiln::aten {

// (condition, self, other)
Outcome where(const Call& call) {
  at::Tensor input = call.tensor(1);
  at::Tensor other = call.tensor(2);
  const std::optional<at::DimVector> shape = broadcast_shape({call.tensor(0), input, other});
  if (!shape) return Pass{"the shapes do not broadcast"};
  if (input.scalar_type() != other.scalar_type()) {
    const at::ScalarType dtype = at::result_type(input, other);
    input = input.to(dtype);
    other = other.to(dtype);
  }
  const View operands[] = {call.resident(call.tensor(0)), call.resident(input),
                           call.resident(other)};
  const at::Tensor output = call.output(*shape, input.scalar_type(), operands);
  call.run({"where",
            {{"condition", operands[0]},
             {"input", operands[1]},
             {"other", operands[2]},
             {"output", output}}});
  return output;
}

// (self, mask, value)
Outcome masked_fill(const Call& call) {
  const at::Tensor& input = call.tensor(0);
  const at::Tensor& mask = call.tensor(1);
  const c10::IValue& value = call[2];
  const std::optional<at::DimVector> shape = broadcast_shape({input, mask});
  if (!shape) return Pass{"the shapes do not broadcast"};
  if (value.isTensor() && value.toTensor().dim() != 0) return Pass{"value is not of rank 0"};
  const at::Tensor output = call.output(*shape, input.scalar_type());

  if (value.isTensor() && !value.toTensor().is_cpu()) {
    if (value.toTensor().scalar_type() != input.scalar_type() || call.writes_to(value.toTensor())) {
      return Pass{"value has to be read on the host"};
    }
    call.run(
        {"where",
         {{"condition", mask}, {"input", value.toTensor()}, {"other", input}, {"output", output}}});
    return output;
  }
  const at::Scalar number =
      converted(value.isTensor() ? value.toTensor().item() : value.toScalar(), input.scalar_type());
  const Request::Attribute fill = number.isFloatingPoint()
                                      ? Request::Attribute{"value", number.toDouble()}
                                      : Request::Attribute{"value", number.toLong()};
  call.run({"masked_fill", {{"input", input}, {"mask", mask}, {"output", output}}, {fill}});
  return output;
}

}  // namespace hipkiln::aten
