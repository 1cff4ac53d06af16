"""Fits the rates of an epidemic model to a curve of cases."""

import numpy as np
from scipy.integrate import odeint


def cases(infection, recovery, first):
    def change(state, _):
        susceptible, ill = state
        return -infection * susceptible * ill, infection * susceptible * ill - recovery * ill

    return odeint(change, [1 - first, first], np.arange(60))[:, 1]


OBSERVED = cases(infection=0.45, recovery=0.12, first=0.002)


def misfit(params):
    return np.linalg.norm(cases(**params) - OBSERVED)
