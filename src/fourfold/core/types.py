"""Type aliases that the packages share."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Seed: TypeAlias = int | np.random.SeedSequence | np.random.Generator | None
