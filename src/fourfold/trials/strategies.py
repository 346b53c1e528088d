"""What each strategy takes a patient's mean outcomes to be."""

import numpy as np

from fourfold.trials.patients import Patients

STRATEGIES = ("MAR", "J2R", "CR", "CIR", "LMCF")


def assumed_means(patients: Patients, coefficients: np.ndarray) -> np.ndarray:
    """Coefficients (batch, cells, terms, visits) of the means under each cell's strategy."""
    own = coefficients
    reference = own.copy()
    reference[:, : patients.arms] = own[:, :1]
    means = np.repeat(own[:, None], len(patients.strategy), axis=1)
    for cell, dropout in enumerate(patients.followed.sum(axis=1)):
        last, after = slice(dropout - 1, dropout), slice(dropout, None)
        match STRATEGIES[patients.strategy[cell]]:
            case "CIR" if dropout:
                lead = own[..., last] - reference[..., last]
                means[:, cell, :, after] = reference[..., after] + lead
            case "J2R" | "CIR":
                means[:, cell, :, after] = reference[..., after]
            case "CR":
                means[:, cell] = reference
            case "LMCF":
                means[:, cell, :, after] = own[..., last]
    return means
