#!/usr/bin/env python3
"""Compiles the workloads for AMD targets, and holds each code object to what speed needs."""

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
SWEEPS = (("1", "--rows=26"), ("1", "--rows=24", "--scatters"))
PACK_BYTES = 16

# A generic kernel holds a whole layout in scalar registers, which spill to vector ones, and has
# shared memory for the largest. A specialized one leaves room for a second block on its CU.
GENERIC_LIMITS = {"private_segment_fixed_size": 0, "vgpr_spill_count": 0}
LIMITS = GENERIC_LIMITS | {"sgpr_spill_count": 0, "group_segment_fixed_size": 32 * 1024}

# The global accesses that must be as wide as a pack, where a template's packs are full.
WIDE_ACCESSES = {
    "Gather": ("load", "store"),
    "MaskedSum": ("load",),
    "ScatterChunks": ("load", "store"),
    "ScatterFew": ("load", "store"),
    "ScatterFinish": ("store",),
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
        if self.streams:
            instructions = self.read_with("llvm-objdump", "-d")
            for access in WIDE_ACCESSES[self.template]:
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


def compile_kernels(target: str, hipkiln: Path, llvm: Path, *, generic: bool) -> list[Kernel]:
    """Those of every workload and of a random sweep."""
    sweep = b"".join(
        subprocess.check_output((sys.executable, BENCH / "sweep.py", *words)) for words in SWEEPS
    )
    workloads = sorted(BENCH.glob("workloads/*.txt"))
    options = ("--target", target, *(["--generic"] if generic else []))
    with tempfile.TemporaryDirectory() as cache:
        subprocess.run(
            (hipkiln, "warm", *options, *workloads, "-"),
            input=sweep,
            env=os.environ | {"HIPKILN_CACHE_DIR": cache, "HIPKILN_CACHE_PATH": ""},
            check=True,
        )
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
    parser.add_argument("--generic", action="store_true", help="check the generic kernels too")
    parser.add_argument("--hipkiln", type=Path, default=ROOT / "build/bin/hipkiln")
    parser.add_argument(
        "--llvm", type=Path, default=Path(), help="where llvm-objdump is, if it is not in PATH"
    )
    arguments = parser.parse_args()
    sound = True
    for target in arguments.targets:
        kernels = compile_kernels(
            target, arguments.hipkiln, arguments.llvm, generic=arguments.generic
        )
        sound &= passes(target, kernels)
    sys.exit(0 if sound else 1)


if __name__ == "__main__":
    main()
