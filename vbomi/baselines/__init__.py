"""The rivals and hybrids of the two papers, as Methods. They are here to be compared with, and `auto` uses none."""
