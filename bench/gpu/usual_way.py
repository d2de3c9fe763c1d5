"""Builds variants with nvcc and runs each in a process of its own, through CUB's public API."""

import os
import random
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

Params = Mapping[str, int]

ITEMS = {"i32": "int", "f32": "float"}  # Both have 4-byte accumulators.


def nvcc(cccl: Path, arch: str, source: str, flags: list[str], program: Path) -> None:
    """Builds one of this folder's sources."""
    command = [shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc", "-O3", "-DNDEBUG", "-std=c++17"]
    command += [f"-arch={arch}", f"-I{cccl}", *flags, str(Path(__file__).with_name(source))]
    subprocess.run([*command, "-o", program], check=True)


def policy(kernel: str, p: Params) -> str:
    """A variant's policy as C++, for a 4-byte accumulator."""
    threads = min(p["tpb"], -(-(48 * 1024 // (4 * p["ipt"])) // 32) * 32)
    if kernel == "reduce":
        each = f"Pass({threads},{p['ipt']},{1 << p['ipv']})"
        return f"cub::ReducePolicy{{{each},{each}}}"
    moves = "WARP_TRANSPOSE" if p["trp"] else "DIRECT"
    modifier = "LOAD_CA" if p["ld"] else "LOAD_DEFAULT"
    return (
        f"cub::ScanPolicy{{cub::ScanAlgorithm::lookback,{{{threads},{p['ipt']},"
        f"cub::BLOCK_LOAD_{moves},cub::{modifier},cub::BLOCK_STORE_{moves},"
        f"cub::BLOCK_SCAN_WARP_SCANS,{{cub::LookbackDelayAlgorithm({p['dcid']}),"
        f"{p['ns']},{p['l2w']}}}}},{{}}}}"
    )


def random_variant(rng: random.Random) -> Params:
    """From CCCL's ranges for reduce and look-back scan, with a tile that fits shared memory."""
    while True:
        ipt, tpb = rng.randrange(7, 25), rng.randrange(128, 1025, 32)
        if ipt * tpb <= 11_000:
            choices = {"ipv": (1, 3), "dcid": (0, 8), "trp": (0, 2), "ld": (0, 2)}
            delays = {"ns": rng.randrange(0, 2049, 4), "l2w": rng.randrange(0, 1201, 5)}
            drawn = {name: rng.randrange(*ends) for name, ends in choices.items()}
            return {"ipt": ipt, "tpb": tpb, **delays, **drawn}


@dataclass(frozen=True)
class Nvcc:
    cccl: Path
    arch: str
    folder: Path

    def build(self, kernel: str, item: str, variants: Sequence[Params], base: bool) -> list[Path]:
        """One program for each variant, on all cores."""

        def one(index: int) -> Path:
            program = self.folder / f"{kernel}-{item}-{index}"
            # In a header, since nvcc splits the value of -D at commas.
            header = program.with_suffix(".h")
            header.write_text(
                f"#define BENCH_ITEM {ITEMS[item]}\n#define BENCH_SCAN {int(kernel == 'scan')}\n"
                f"#define BENCH_BASE {int(base)}\n"
                f"#define BENCH_POLICY {policy(kernel, variants[index])}\n"
            )
            nvcc(self.cccl, self.arch, "public_api.cu", ["-include", str(header)], program)
            return program

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return list(pool.map(one, range(len(variants))))

    def cost(self, kernel: str, item: str, sizes: Sequence[int]) -> dict[str, float]:
        """Seconds for each variant, from 32 random ones."""
        rng = random.Random(1)
        variants = [random_variant(rng) for _ in range(32)]
        start = time.monotonic()
        programs = self.build(kernel, item, variants, base=False)
        built = time.monotonic()
        for program in programs:
            run(program, 9, sizes)
        count = len(variants)
        return {"build": (built - start) / count, "run": (time.monotonic() - built) / count}


def run(program: Path, samples: int, sizes: Sequence[int]) -> dict[int, float]:
    """The median seconds, by size."""
    output = subprocess.check_output([program, str(samples), *map(str, sizes)], text=True)
    rows = [line.split() for line in output.splitlines()]
    return {int(size): float(seconds) for size, seconds in rows}
