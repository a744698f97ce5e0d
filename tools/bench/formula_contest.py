"""One formula or sort of a workload, compiled for every contender and then checked and timed."""

import re
from collections.abc import Mapping
from functools import partial

import torch
from torch import Tensor

import peers
from formula_problem import FormulaProblem
from library import Context, Plan
from orders import ORDERS
from timing import microseconds_of, release_memory_if_short
from workload import DEVICE, Layout

Times = dict[str, float]


def _sort_in_pytorch(index: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
    ordered, order = index.sort(stable=True)
    return torch.searchsorted(ordered, keys, out_int32=True), order


def _notes_of(line: str) -> dict[str, str]:
    return dict(re.findall(r"(\w+)=(\S+)", line.partition("#")[2]))


class SortContest:
    def __init__(self, line: str, contexts: Mapping[str, Context]) -> None:
        self.line, problem = line, line.partition("#")[0]
        self.plans = {name: Plan(context, problem) for name, context in contexts.items()}
        words = dict(word.split("=") for word in problem.split()[1:])
        self.layout, self.size = Layout.parse(words["index"]), int(words["size"])

    def run(self) -> tuple[str, Times]:
        with torch.device(DEVICE):
            draw = ORDERS[_notes_of(self.line).get("index", "uniform")]
            index = draw(self.size, self.layout.count).to(self.layout.dtype)
            keys = torch.arange(self.size + 1, dtype=torch.int32)
        peer = partial(_sort_in_pytorch, index.int(), keys)
        expected = [result.int() for result in peer()]
        times = {"torch.sort": microseconds_of(peer, 16 * len(index))}
        for name, plan in self.plans.items():
            results = [torch.full_like(result, -1) for result in expected]
            launch = plan.bound_to([index, *results])
            launch()
            if not all(map(torch.equal, results, expected)):
                raise RuntimeError(f"{name}sort_index is wrong for: {self.line}")
            times[name + "sort_index"] = microseconds_of(launch, 16 * len(index))
        return self.line, times


class FormulaContest:
    """Its forms: the output's index is plain, sorted (with `order`), or CSR (without)."""

    def __init__(self, line: str, contexts: Mapping[str, Context]) -> None:
        self.line = line
        plain = Plan(next(iter(contexts.values())), line.partition("#")[0]).problem
        self.problem = problem = FormulaProblem(plain, _notes_of(line))
        forms = {"plain": plain}
        if index := problem.output.index:
            starts = f" {index}.starts=i32:{problem.output_layout.sizes[0] + 1}"
            order = f" {index}.order=i32:{problem.layouts[index].count}"
            forms["sorted"] = re.sub(rf" {index}=\S+", starts + order, plain)
            forms["csr"] = re.sub(rf" {index}=\S+", starts, plain)
        self.plans = {
            (name, form): Plan(context, text)
            for name, context in contexts.items()
            for form, text in forms.items()
        }
        self.compiled = peers.compiled(
            problem.in_pytorch(), [layout.empty() for layout in problem.layouts.values()]
        )
        torch.cuda.empty_cache()

    def _expect(self, name: str, found: Tensor, expected: Tensor) -> None:
        error = float((found.float() - expected.float()).norm() / expected.float().norm())
        if not error < max(1e-4, 2 * torch.finfo(found.dtype).eps):
            raise RuntimeError(f"{name} is off by {error:.2g} of its norm for: {self.line}")

    def run(self) -> tuple[str, Times]:
        problem = self.problem
        inputs = problem.draw_inputs()
        size = sum(
            each.distinct_bytes for each in (*problem.layouts.values(), problem.output_layout)
        )
        compiled = partial(self.compiled, *inputs.values())
        expected = compiled()
        times = {"compile": microseconds_of(compiled, size)}
        tensors = {"plain": list(inputs.values())}
        if index := problem.output.index:  # It comes first at launch.
            keys = torch.arange(len(expected) + 1, device=DEVICE)
            starts, order = _sort_in_pytorch(inputs[index], keys.to(inputs[index].dtype))
            edge = problem.output.letters[0]
            of_edges = re.findall(rf"(\w+)\[{edge}[],]", problem.text)
            ordered = {
                name: each[order] if name in of_edges else each for name, each in inputs.items()
            }
            tensors["sorted"] = [starts, order.int(), *tensors["plain"][1:]]
            tensors["csr"] = [starts, *list(ordered.values())[1:]]
            if product := problem.as_sparse_product(ordered, starts):
                times["cusparse"] = microseconds_of(product, size)
                if expected.dtype.itemsize > 2:  # It does not add 16-bit floats in f32 throughout.
                    self._expect("cuSPARSE", product(), expected)
        for (name, form), plan in self.plans.items():
            result = torch.full_like(expected, 113)
            launch = plan.bound_to([*tensors[form], result])
            launch()
            self._expect(name + form, result, expected)
            times[name + form] = microseconds_of(launch, size)
        release_memory_if_short()
        return self.line, times
