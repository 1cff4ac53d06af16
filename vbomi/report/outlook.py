"""Whether more budget is likely to help, by a plain rule: a search that was still gaining will go on gaining."""

from typing import NamedTuple

import numpy as np

from vbomi.report.words import counted, percent
from vbomi.space.base import Array

FEWEST_RESULTS = 20
START, RECENT = 1 / 4, 1 / 3  # of the results. Gains at the start are left out, since any search makes large ones
STILL_GAINING = 0.03  # the recent share of the gain since the start
ROUNDING = 1e-9  # of the gain since the first result: less is only polish


class Outlook(NamedTuple):
    verdict: str
    reason: str


def outlook(least: Array, noise: float = 0.0) -> Outlook:
    """`least` is the least loss after each result, and NaN until there is one."""
    count, known = len(least), least[~np.isnan(least)]
    if count < FEWEST_RESULTS:
        return Outlook("Too early to tell", f"It takes {FEWEST_RESULTS} results, and the study has {count}.")
    if not len(known):
        return Outlook("Cannot tell", "There is no feasible result yet, and so no progress to judge by.")
    recent = int(RECENT * count)
    last, start = f"last {counted(recent, 'result')}", least[int(START * count)]
    if np.isnan(least[-recent - 1]):
        return Outlook("Likely", f"The first usable result is among the {last}.")
    gain, whole = least[-recent - 1] - least[-1], (known[0] if np.isnan(start) else start) - least[-1]
    if gain <= ROUNDING * (known[0] - least[-1]):
        return Outlook("Unlikely", f"The {last} brought {'next to ' * bool(gain)}no gain.")
    if gain <= noise:
        return Outlook("Unlikely", f"The {last} gained less than the noise, which is about {noise:.2g}.")
    reason = f"The {last} brought {percent(gain / whole)} of the gain made since the first quarter of the study."
    if gain > STILL_GAINING * whole:
        return Outlook("Likely", reason)
    return Outlook("Unlikely", reason + " But the value is still closing in on 0." * bool(0 < least[-1] < gain))
