"""Packs the peers' finished heats into `curves.tar.xz`, so that a race has only vbomi to run.

Unpack it at the repository's root: tar -xf benchmarks/curves.tar.xz
"""

import io
import tarfile
from pathlib import Path

import numpy as np

from vbomi.comparison import harness

HERE = Path(__file__).resolve().parent
SUITES = "sequential", "small", "batches", "mixed", "constrained", "objectives"


def packed(heat):
    """Only the best so far is kept, which compresses well."""
    with np.load(heat.file) as arrays:
        sign = heat.case.sign
        fields = {**arrays, "values": sign * np.fmin.accumulate(sign * arrays["values"])}
    np.savez(buffer := io.BytesIO(), **fields)
    return buffer.getvalue()


def main():
    with tarfile.open(HERE / "curves.tar.xz", "w:xz") as archive:
        for suite in SUITES:
            for heat in harness.load(HERE / f"{suite}.yaml", None, []).heats(HERE):
                if heat.method != "vbomi" and heat.file.exists():
                    entry, data = tarfile.TarInfo(str(heat.file.relative_to(HERE.parent))), packed(heat)
                    entry.size = len(data)
                    archive.addfile(entry, io.BytesIO(data))


if __name__ == "__main__":
    main()
