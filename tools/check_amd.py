#!/usr/bin/env python3
"""Compiles built-in kernels for AMD targets, and holds each code object to what speed needs."""

import argparse
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BENCH = ROOT / "tools/bench"
SWEEPS = (("1", "--rows=13"), ("1", "--rows=18", "--scatters"))
PACK_BYTES = 16

# Between them these reach every template, with full packs where it can have them.
SAMPLES = b"""
masked_fill input=f32:4096x4096:1,4096 mask=bool:4096x4096:1,4096 value=0
where.backward condition=bool:1048576 grad_output=bf16:128x1048576 grad_input=bf16:1
index_select input=bf16:128256x4096 index=i64:16384 dim=0
sort_index index=i64:2000000 size=200000
index_select input=f32:200000x256 index=i64:2000000 dim=0
index_reduce input=f32:7000x256 index=i64:14000 source=f32:14000x256:0,0 dim=0
index_select.backward index=i64:16384 grad_output=bf16:16384x768 grad_input=bf16:50257x768 dim=0
index_select.backward index=i64:2048 grad_output=f32:8192x2048 grad_input=f32:8192x8192 dim=1
index_select.backward index=i64:16777216 grad_output=f32:16777216x4 grad_input=f32:15x4 dim=0
gather.backward index=i64:8192x1 grad_output=bf16:8192x1 grad_input=bf16:8192x50257 dim=1
gather.backward index=i64:1000000 grad_output=f16:1000000 grad_input=f16:1000000 dim=0
gather.backward index=i64:10000000 grad_output=f16:10000000 grad_input=f16:1000000 dim=0
scatter input=f32:1000000 index=i64:1000000 source=f32:1000000 dim=0 reduce=max
gather_nd.backward index=i64:512x2 grad_output=f16:512x85742 grad_input=f16:1x512x85742
index_reduce input=f32:7000x256 index=i64:14000 source=f32:14000x256 dim=0 reduce=max
y[dst[e], c] = sum(w[e] * x[src[e], c]); x=f32:99999x64 w=f32:999999 src=i64:999999 \
dst=i64:999999 y=f32:99999x64
y[i[e], j[e], h] = max(tanh(x[e, h, d]) / sqrt(exp(x[e, h, d]) + log(z[i[e], d]))); \
x=f32:9999x2x64 z=f64:99x64 i.starts=i32:100 j=i32:9999 y=bf16:99x9x2
y[t, c] = sum(gate[t, k] * x[slot[t, k], c]); gate=f32:4096x2 x=bf16:8192x4096 slot=i64:4096x2
"""

# A generic kernel holds a whole layout in scalar registers, which spill to vector ones; ROCm 7 may
# then reserve scratch memory that no instruction uses. It also has shared memory for the largest
# layout, where a specialized one leaves room for a second block on its CU.
GENERIC_LIMITS = {"vgpr_spill_count": 0}
LIMITS = GENERIC_LIMITS | {
    "private_segment_fixed_size": 0,
    "sgpr_spill_count": 0,
    "group_segment_fixed_size": 32 * 1024,
}

# No kernel asks for these. They mean scratch memory, and an atomic on an unknown kind of memory.
SLOW_INSTRUCTION = re.compile(r"\b((scratch|buffer)_(load|store)_\w+|flat_atomic_\w+)")

# Over PCIe, other atomics do nothing. A maximum is allowed, with a compare-and-swap to back it up.
BUS_ATOMICS = {"add", "swap", "cmpswap"}
GLOBAL_ATOMIC = re.compile(r"\bglobal_atomic_(?:[su](?=m))?([a-z]+)(\w*)")

# The global accesses that must be as wide as a pack, where a template's packs are full.
WIDE_ACCESSES = {
    "Fill": ("store",),
    "FormulaElements": ("load",),
    "FormulaSegments": ("load", "store"),
    "Gather": ("load", "store"),
    "GatherSlabs": ("load", "store"),
    "MaskedSum": ("load",),
    "SegmentChunks": ("load", "store"),
    "ScatterBucketed": ("load", "store"),
    "ScatterFew": ("load", "store"),
    "SegmentFinish": ("store",),
    "ScatterSparse": ("store",),
    "ScatterTable": ("load",),
    "Select": ("load", "store"),
    "SelectTiled": ("load", "store"),
}


@dataclass(frozen=True)
class Kernel:
    descriptor: str  # Such as "Select<u16> mask_step=1 pack_length=8", or "Select<u16> generic".
    code: bytes
    llvm: Path

    @property
    def template(self) -> str:
        return re.split("[< ]", self.descriptor)[0]

    @property
    def is_generic(self) -> bool:
        return self.descriptor.endswith(" generic")

    @property
    def streams(self) -> bool:
        if self.is_generic or self.template not in WIDE_ACCESSES or "_pieced=" in self.descriptor:
            return False
        if self.template.startswith("Formula"):  # Of any dtypes.
            return bool({"total_length=4", "total_length=8"} & set(self.descriptor.split()))
        element_bits = int(re.findall(r"\d+", self.descriptor)[0])
        full_length = PACK_BYTES * 8 // element_bits
        if self.template != "SelectTiled":
            return f"pack_length={full_length}" in self.descriptor.split()
        # A tile has full packs if it has the full size, and all of its lines are aligned.
        pitches = re.findall(r"(?:_pitch=|[:,])(\d+)", self.descriptor)
        aligned = all(int(pitch) % full_length == 0 for pitch in pitches)
        return aligned and " width_bits=6 height_bits=6 " in self.descriptor

    def read_with(self, tool: str, option: str) -> str:
        return subprocess.check_output((self.llvm / tool, option, "-"), input=self.code).decode()

    def flaws(self) -> Iterator[str]:
        notes = re.findall(r"\.(\w+): +(\d+)$", self.read_with("llvm-readelf", "--notes"), re.M)
        used = {name: int(value) for name, value in notes}
        for name, limit in (GENERIC_LIMITS if self.is_generic else LIMITS).items():
            if used[name] > limit:
                yield f"{name} is {used[name]}"
        instructions = self.read_with("llvm-objdump", "-d")
        if slow := SLOW_INSTRUCTION.search(instructions):
            yield f"it has {slow[0]}"
        atomics = {
            (name, width.endswith(("x2", "64")))
            for name, width in GLOBAL_ATOMIC.findall(instructions)
        }
        for name, wide in atomics:
            if name not in BUS_ATOMICS and (name != "max" or ("cmpswap", wide) not in atomics):
                yield f"its atomic {name} would do nothing to host memory"
        if ("cmpswap", True) in atomics and ("max", True) not in atomics:
            yield "it has a loop in place of a 64-bit maximum"
        if self.streams:
            only_fills = self.template == "Select" and not re.search(
                "has_(input|other)", self.descriptor
            )
            for access in ("store",) if only_fills else WIDE_ACCESSES[self.template]:
                if not re.search(rf"global_{access}_(dwordx4|b128)", instructions):
                    yield f"it has no 16-byte global {access}"


def read_entry(path: Path, llvm: Path) -> Kernel:
    """The format is described in cache/entry.h."""
    data, offset, strings = path.read_bytes(), 44, []
    for _ in range(4):
        (size,) = struct.unpack_from("<I", data, offset)
        strings.append(data[offset + 4 : offset + 4 + size])
        offset += 4 + size
    descriptor, _, _, code = strings
    return Kernel(descriptor.decode(), code, llvm)


def compile_kernels(target: str, shard: str, hipkiln: Path, llvm: Path) -> list[Kernel]:
    """Those of the samples, and a shard of the generic ones, the workloads and a random sweep."""
    sweep = b"".join(
        subprocess.check_output((sys.executable, BENCH / "sweep.py", *words)) for words in SWEEPS
    )
    workloads = sorted(BENCH.glob("workloads/*.txt"))
    with tempfile.TemporaryDirectory() as cache:
        warm: tuple[Path | str, ...] = (hipkiln, "warm", "--target", target, "-")
        variables = os.environ | {"HIPKILN_CACHE_DIR": cache, "HIPKILN_CACHE_PATH": ""}
        subprocess.run(warm, input=SAMPLES, env=variables, check=True)
        everything = (*warm, *workloads, "--generic", "--shard", shard)
        subprocess.run(everything, input=sweep, env=variables, check=True)
        return [read_entry(path, llvm) for path in Path(cache).glob("*/*.kiln")]


def gaps(kernels: Sequence[Kernel]) -> Iterator[str]:
    """What would go unchecked, as happens when a template is added or its layout is renamed."""
    specialized = {kernel.template for kernel in kernels if not kernel.is_generic}
    for template in {kernel.template for kernel in kernels} - specialized:
        yield f"no problem reaches {template}"
    for template in WIDE_ACCESSES.keys() - {k.template for k in kernels if k.streams}:
        yield f"no {template} kernel has full packs"


def passes(target: str, kernels: Sequence[Kernel]) -> bool:
    flaws = [f"{flaw}: {kernel.descriptor}" for kernel in kernels for flaw in kernel.flaws()]
    flaws += gaps(kernels)
    for flaw in sorted(flaws):
        print(flaw)
    generic = sum(kernel.is_generic for kernel in kernels)
    streaming = sum(kernel.streams for kernel in kernels)
    print(
        f"{target}: {len(kernels)} kernels, {generic} generic, {streaming} with full packs, "
        f"{len(flaws)} flaws",
        flush=True,
    )
    return not flaws


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+", metavar="TARGET")
    parser.add_argument(
        "--shard", default="1/1", metavar="K/N", help="check every template, but every Nth kernel"
    )
    parser.add_argument("--hipkiln", type=Path, default=ROOT / "build/bin/hipkiln")
    parser.add_argument(
        "--llvm", type=Path, default=Path(), help="where llvm-objdump is, if it is not in PATH"
    )
    arguments = parser.parse_args()
    sound = True
    for target in arguments.targets:
        kernels = compile_kernels(target, arguments.shard, arguments.hipkiln, arguments.llvm)
        sound &= passes(target, kernels)
    sys.exit(0 if sound else 1)


if __name__ == "__main__":
    main()
