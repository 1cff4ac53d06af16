"""Runs a config to its end: `python -m vbomi.fit --config tune.yaml [--key=value ...]`."""

import sys

from vbomi.cli import main

if __name__ == "__main__":
    sys.exit(main(["fit", *sys.argv[1:]]))
