"""PyTorch's dtypes and layouts as the words of a problem."""

from collections.abc import Sequence

import torch

# Those that the built-in operators compute with.
ARITHMETIC_DTYPES = {
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float32: "f32",
    torch.float64: "f64",
    torch.int8: "i8",
    torch.uint8: "u8",
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.bool: "bool",
}
DTYPE_NAMES = ARITHMETIC_DTYPES | {
    torch.uint16: "u16",
    torch.uint32: "u32",
    torch.uint64: "u64",
    torch.float8_e4m3fn: "f8e4m3fn",
    torch.float8_e5m2: "f8e5m2",
    torch.float8_e4m3fnuz: "f8e4m3fnuz",
    torch.float8_e5m2fnuz: "f8e5m2fnuz",
}


def tensor_text(dtype: torch.dtype, sizes: Sequence[int], strides: Sequence[int]) -> str:
    name = DTYPE_NAMES.get(dtype, str(dtype))
    return f"{name}:{'x'.join(map(str, sizes))}:{','.join(map(str, strides))}" if sizes else name
