"""Long weighted sums of a smooth function, shortened by Gauss's rule for the points themselves."""

from typing import NamedTuple

import numpy as np

NODES = 8


class Condensed(NamedTuple):
    """The points marked `kept` stand for themselves, and the nodes stand for all the others."""

    kept: np.ndarray
    nodes: np.ndarray
    weights: np.ndarray
    sources: np.ndarray  # for each node, the place of one point that it stands for


def condense(
    values: np.ndarray,
    weights: np.ndarray,
    *,
    width: float,
    crowd: int = NODES + 2,
    least_weight: float = 0,
    group: np.ndarray | None = None,
) -> Condensed:
    """Cut the line into panels. Each with `crowd` points and `least_weight` gets `NODES` nodes.

    Values rise within each group, and weights are positive. Every polynomial of degree 15 keeps
    its sum. So, to about rounding, does any function that is analytic within two widths.
    """
    panel = np.floor(values / width)
    changes = panel[1:] != panel[:-1]
    if group is not None:
        changes |= group[1:] != group[:-1]
    edges = np.concatenate([[0], np.flatnonzero(changes) + 1, [len(values)]])
    sizes = edges[1:] - edges[:-1]
    crowded = sizes >= crowd
    if least_weight and len(weights):
        crowded &= np.add.reduceat(weights, edges[:-1]) >= least_weight
    replaced, first = crowded.repeat(sizes), edges[:-1][crowded]
    if not len(first):
        return Condensed(~replaced, values[:0], weights[:0], first)
    nodes, masses = _gauss(values[replaced], weights[replaced], sizes[crowded])
    return Condensed(~replaced, nodes.ravel(), masses.ravel(), first.repeat(NODES))


def _gauss(
    values: np.ndarray, weights: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Lanczos's recurrence on all panels at once, then Golub and Welsch's eigenproblem."""
    starts = sizes.cumsum() - sizes
    low, high = values[starts], values[starts + sizes - 1]
    points, totals = values - low.repeat(sizes), np.add.reduceat(weights, starts)
    jacobi = np.zeros((len(sizes), NODES + 1, NODES))
    current, behind = np.sqrt(weights / totals.repeat(sizes)), 0.0
    for k in range(NODES):
        ahead = points * current - behind
        jacobi[:, k, k] = centre = np.add.reduceat(ahead * current, starts)
        ahead -= centre.repeat(sizes) * current
        jacobi[:, k + 1, k] = norm = np.sqrt(np.add.reduceat(ahead * ahead, starts))
        norms = np.maximum(norm, 1e-150).repeat(sizes)  # 0 once the distinct points run out
        current, behind = ahead / norms, current * norms
    nodes, vectors = np.linalg.eigh(jacobi[:, :NODES])
    nodes = np.clip(low[:, None] + nodes, low[:, None], high[:, None])
    return nodes, totals[:, None] * vectors[:, 0] ** 2
