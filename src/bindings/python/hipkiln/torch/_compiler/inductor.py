"""All that the package uses of the internals of Dynamo and Inductor.

None of them is imported before something is compiled, since that takes seconds. Where they do not
fit, graphs are run eagerly, which is slower but repeats too.
"""

import copy
import sys
import warnings
from collections.abc import Callable, Collection
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any

import torch

from ... import _native

# The types of device that are served. Each compiled function is guarded on it.
device_types = ""

# Whatever chooses a reduction's order by timing, in releases that lack the option `deterministic`.
_TIMED_CHOICES = (
    *("triton.autotune_pointwise", "dynamic_scale_rblock", "shape_padding", "benchmark_fusion"),
    *("max_autotune", "max_autotune_gemm", "max_autotune_pointwise", "coordinate_descent_tuning"),
)


def _warn_of_misfit(error: Exception, instead: str) -> None:
    warnings.warn(
        f"hipkiln does not fit the compiler of PyTorch {torch.__version__} ({error!r}), "
        f"so {instead}",
        stacklevel=2,
    )


def set_device_types(types: Collection[str]) -> None:
    global device_types
    device_types = " ".join(sorted(types))
    if not _hook_into_backend():
        torch.compiler.set_stance("force_eager" if types else "default")


@cache
def _hook_into_backend() -> bool:
    try:
        backend: Any = torch._TorchCompileInductorWrapper
        original = backend.__call__
    except AttributeError as error:
        _warn_of_misfit(error, "it is off until disable()")
        return False
    backend.__call__ = wraps(original)(lambda *given, **rest: _compile(original, *given, **rest))
    if dynamo := sys.modules.get("torch._dynamo"):  # What it has compiled so far has no guard.
        dynamo.reset_code_caches()
    return True


def _compile(original: Any, backend: Any, graph: Any, inputs: list[Any], **keywords: Any) -> Any:
    try:
        _guard_on_switch()
        if device_types:
            _hook_into_lowerings()
            backend = copy.copy(backend)
            backend.config = backend.config | _options_for(backend.config, inputs)
    except (AttributeError, ImportError) as error:
        _warn_of_misfit(error, "this graph runs eagerly")
        return graph.forward
    return original(backend, graph, inputs, **keywords)


def _guard_on_switch() -> None:
    from torch._dynamo.guards import GuardBuilder, install_guard
    from torch._dynamo.source import AttrSource
    from torch._dynamo.symbolic_convert import tls

    if tracer := getattr(tls, "current_tx", None):
        source = AttrSource(tracer.import_source(__name__), "device_types")
        install_guard(source.make_guard(GuardBuilder.EQUALS_MATCH))


def _options_for(given: dict[str, Any], inputs: list[Any]) -> dict[str, Any]:
    from torch._inductor import config

    others = given.get("joint_custom_post_pass", config.joint_custom_post_pass) or []
    others = list(others) if isinstance(others, (list, tuple)) else [others]
    timed = {"deterministic": True}
    if not hasattr(config, "deterministic"):
        timed = dict.fromkeys(_TIMED_CHOICES, False)
    hints = [each.node.hint for each in inputs if isinstance(each, torch.SymInt)]
    return timed | {"joint_custom_post_pass": _pass_class()(device_types.split(), hints, others)}


def _fuse(graph: torch.fx.Graph, types: Collection[str]) -> None:
    from torch.utils.checkpoint import CheckpointPolicy

    from .fusion import Fusion

    try:
        gathers = Fusion(graph, types).run()
    except Exception as error:  # Each node is replaced whole or not at all.
        _warn_of_misfit(error, "some of this graph's scatters are not fused")
        return
    for node in gathers:  # The partitioner would save their rows for backward.
        if "recompute" not in node.meta:
            regions = [
                each.meta.get("ac_graph_id", -1) for each in (*node.users, *node.all_input_nodes)
            ]
            node.meta |= {"recompute": CheckpointPolicy.MUST_RECOMPUTE, "ac_graph_id": max(regions)}


@cache
def _pass_class() -> Callable[[list[str], list[int], list[Any]], Any]:
    from torch._inductor.custom_graph_pass import CustomGraphPass, get_hash_for_files

    sources = tuple(sorted(map(str, Path(__file__).parent.glob("*.py"))))
    version = _native.version, get_hash_for_files(sources)

    class FusionPass(CustomGraphPass):
        """The user's own passes run first."""

        def __init__(self, types: list[str], hints: list[int], others: list[Any]) -> None:
            self.hipkiln_device_types = types
            # Inductor splits a dynamic reduction by the sizes at which it compiles. With those in
            # the key, a result's bits do not depend on which run filled the cache.
            self._hints = hints
            self._others = others

        def __call__(self, graph: torch.fx.Graph) -> None:
            for other in self._others:
                other(graph)
            _fuse(graph, self.hipkiln_device_types)

        def __deepcopy__(self, memo: Any) -> "FusionPass":
            return self

        def uuid(self) -> Any:
            """None keeps a graph out of Inductor's caches, as a pass without one does."""
            others = [
                each.uuid() if isinstance(each, CustomGraphPass) else None for each in self._others
            ]
            return (
                (version, self.hipkiln_device_types, self._hints, others) if all(others) else None
            )

    return FusionPass


def _is_served(device_type: str) -> bool:
    """By the graph that is being lowered, whose backward may be compiled after disable()."""
    from torch._inductor import config

    return device_type in getattr(config.joint_custom_post_pass, "hipkiln_device_types", ())


def _rounds(dtype: torch.dtype) -> bool:
    return dtype.is_floating_point or dtype.is_complex


def _lower_index_put(original: Any, fallback: Any, *arguments: Any, **keywords: Any) -> Any:
    table, indices, values, accumulates = arguments[:4]
    lists = [each for each in indices if each is not None]
    order_shows = _rounds(table.get_dtype()) if accumulates else values.get_numel() != 1
    may_repeat = any(each.get_numel() != 1 for each in lists)
    has_mask = any(each.get_dtype() in (torch.bool, torch.uint8) for each in lists)
    if _is_served(table.get_device().type) and order_shows and may_repeat and not has_mask:
        return fallback(table, indices, values, accumulates)
    return original(*arguments, **keywords)


def _scatter_falls_back(original: Any, *arguments: Any) -> bool:
    _, reduce, dtype, _, device_type, source_is_tensor = arguments
    order_shows = source_is_tensor and (reduce is None or _rounds(dtype))
    return bool(original(*arguments) or (order_shows and _is_served(device_type)))


@cache
def _hook_into_lowerings() -> None:
    """Scatters that no formula covers call PyTorch's operators, in place, and so the switch's."""
    from torch._inductor import lowering as module

    lowering: Any = module
    index_put = partial(_lower_index_put, lowering.index_put_impl_, lowering.index_put_fallback)
    lowering.use_scatter_fallback = partial(_scatter_falls_back, lowering.use_scatter_fallback)
    lowering.index_put_impl_ = index_put
