"""The kernels under PyTorch's own functions or beside them, formulas, and your own kernels."""

import torch  # noqa: F401  (HIPKILN_ENABLE acts at this import, and needs the modules below.)

from ._formulas.formula import formula
from ._formulas.sorted_index import SortedIndex, sort_index
from ._functions.gathers import gather, gather_nd, index_select
from ._functions.scatters import (
    index_add,
    index_copy,
    index_reduce,
    scatter,
    scatter_add,
    scatter_nd,
    scatter_reduce,
)
from ._functions.selects import masked_fill, where
from ._kernels.kernel import kernel
from ._switch import disable, enable, is_enabled, stats

__all__ = [
    "SortedIndex",
    "disable",
    "enable",
    "formula",
    "gather",
    "gather_nd",
    "index_add",
    "index_copy",
    "index_reduce",
    "index_select",
    "is_enabled",
    "kernel",
    "masked_fill",
    "scatter",
    "scatter_add",
    "scatter_nd",
    "scatter_reduce",
    "sort_index",
    "stats",
    "where",
]

# A pickle names a function by its module, and only this one is sure to stay.
for _name in __all__:
    globals()[_name].__module__ = __name__
