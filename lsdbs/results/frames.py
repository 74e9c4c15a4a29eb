"""Columns as a data frame of pandas, which is an extra."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas


def data_frame(columns: Mapping[str, NDArray[Any] | list[str]]) -> "pandas.DataFrame":
    """Text is kept as objects, since Arrow's strings refuse bytes that are not UTF-8."""
    import pandas

    return pandas.DataFrame(
        {
            name: pandas.Series(column, dtype=object if isinstance(column, list) else None)
            for name, column in columns.items()
        }
    )
