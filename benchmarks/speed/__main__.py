"""Times vbomi beside its peers, and prints the tables of docs/speed.md. Running it again resumes."""

import argparse
from pathlib import Path

from benchmarks.speed.meter import Meter
from benchmarks.speed.rows import QUICK, ROWS


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"quick, or any of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--directory", type=Path, default=Path("runs/speed"), help="on the disk that is to be timed")
    parser.add_argument("--again", action="store_true", help="measure vbomi afresh, and keep the slow peers' times")
    parser.add_argument("--repeats", type=int, default=3, help="of each quick measurement, with another seed")
    parser.add_argument("--sketches", type=Path, help="the folder of grape_sketch.py and vbomi_sketch.py")
    arguments = parser.parse_args()
    names = [name for given in arguments.rows or ROWS for name in (QUICK if given == "quick" else [given])]
    if unknown := set(names) - set(ROWS):
        parser.error(f"there is no row {min(unknown)}")

    meter = Meter(arguments.directory.resolve(), arguments.repeats, arguments.again, arguments.sketches)
    for name in names:
        print(f"\n### {name}\n\n{ROWS[name].__doc__}\n")
        for number, cells in enumerate(ROWS[name](meter)):
            print("|", " | ".join(map(str, cells)), "|" + f"\n{'|---' * len(cells)}|" * (number == 0), flush=True)


if __name__ == "__main__":
    main()
