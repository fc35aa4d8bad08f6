"""Array types. Per-arm state has shape (arms, runs): reducing over arms is fastest that way."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def sum_over_arms(values: Floats) -> Floats:
    """Add up the first axis in order.

    `sum` groups its terms by the array's shape, so one run alone and the same run among a
    thousand would differ in the last digit.
    """
    total: Floats = values.cumsum(axis=0)[-1]
    return total
