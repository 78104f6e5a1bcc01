"""Finding a law's columns in whatever holds the user's data."""

from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from symlik.algebra.law import Law
from symlik.errors import DataError
from symlik.numeric.data.sample import CENSORED, WEIGHT, Sample
from symlik.numeric.data.summary import Summary, read_summary
from symlik.numeric.data.validation import validate
from symlik.numeric.engine.blocks import BLOCK, is_lazy


def read_data(
    law: Law,
    data: Any = None,
    *,
    summary: str | Mapping[Any, Any] | None = None,
    weights: Any = None,
    censored: Any = None,
    column: str | None = None,
    check: bool = True,
) -> Sample | Summary:
    """The rows or their summary. Only a `Fit`, which checks rows as it sums them, can do without `check`."""
    if (data is None) == (summary is None):
        remedy = "Give one of them: the values, or a summary such as n=112, sum(x_i)=4."
        cause = "There are no data and no summary." if data is None else "There are both data and a summary."
        raise DataError(cause, remedy, "data_or_summary")
    if summary is None:
        return read_sample(law, data, weights, censored, column, check)
    if weights is not None or censored is not None:
        raise DataError("Weights and censoring apply to rows, not to a summary.", "Give the rows.", "data_or_summary")
    return read_summary(law, summary)


def read_sample(
    law: Law, data: Any, weights: Any = None, censored: Any = None, column: str | None = None, check: bool = True
) -> Sample:
    """`data` is array-like, columns by name, or the path of a file ("-" for standard input)."""
    variable = law.variable.name
    constants: dict[str, float] = {}
    bare = type(data) is np.ndarray and data.dtype.names is None
    if bare and weights is None and censored is None and column is None and not law.covariates:
        columns = {variable: _numbers(data, variable)}
    else:
        extras = {name: given for name, given in ((WEIGHT, weights), (CENSORED, censored)) if given is not None}
        found, constants = _columns(law, data, extras, column)
        columns = _aligned({name: _numbers(values, name) for name, values in found.items()})
    length = len(columns[variable])
    if not length:
        raise DataError("The data have no rows.", "Give at least one observation.", "no_data")
    sample = Sample(variable, columns, length, length, constants)
    if check or len(columns) > 1:
        validate(law, sample)
    return sample if weights is None else _weighted(sample)


def _weighted(sample: Sample) -> Sample:
    """With its total weight, and without the rows that have none, which must not count among the extremes."""
    total = float(sample.weights.sum(dtype=float))
    if not total:
        raise DataError("Every weight is zero.", "Give at least one observation.", "no_data")
    columns = sample.columns
    if not sample.weights.all():
        columns = _aligned({name: _numbers(values[sample.weights > 0], name) for name, values in columns.items()})
    return replace(sample, columns=columns, length=len(columns[WEIGHT]), n=int(total) if total.is_integer() else total)


def _columns(
    law: Law, data: Any, extras: dict[str, Any], column: str | None
) -> tuple[dict[str, Any], dict[str, float]]:
    """The variable, then the other columns, and the known constants that the data hold."""
    variable = law.variable.name
    named = {symbol.name: symbol.name for symbol in law.covariates}
    named |= {role: name for role, name in extras.items() if isinstance(name, str)}
    table: Mapping[str, Any] | None
    if isinstance(data, str | PathLike):
        from symlik.numeric.data.tables import read_table

        table = read_table(data, [column or variable, *named.values()])
    else:
        table = _as_table(data)
    if table is None:
        if wanted := [*named.values(), *([column] if column else [])]:
            remedy = "Give columns by name: a mapping, a data frame or a file with a header."
            raise DataError(f"The data have no column {wanted[0]}.", remedy, "missing_column")
        return {variable: data, **extras}, {}
    headings = {role: _heading(name, table) for role, name in named.items()}
    given = {symbol.name: table[symbol.name] for symbol in law.known if symbol.name in table}
    others = [heading for heading in table if heading not in headings.values() and heading not in given]
    only = column is None and len(others) == 1
    main = others[0] if only else _heading(column or variable, table, choice=column is None)
    found = {variable: table[main]} | extras | {role: table[heading] for role, heading in headings.items()}
    return found, {name: _constant(values, name) for name, values in given.items()}


class _Frame(Mapping[str, Any]):
    """Columns by the text of their names, each fetched only if it is used."""

    def __init__(self, data: Any, keys: Iterable[Any]) -> None:
        self._data, self._keys = data, {str(key): key for key in keys}

    def __getitem__(self, name: str) -> Any:
        return self._data[self._keys[name]]

    def __iter__(self) -> Any:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def _as_table(data: Any) -> Mapping[str, Any] | None:
    if isinstance(data, np.ndarray):
        return _Frame(data, data.dtype.names) if data.dtype.names else None
    if isinstance(data, Mapping):
        return _Frame(data, data)
    for attribute in ("column_names", "columns"):
        # A Dask series has `columns` too.
        if hasattr(type(data), attribute) and getattr(data, "ndim", 2) == 2:
            return _Frame(data, getattr(data, attribute))
    return None


def _heading(name: str, headings: Collection[str], choice: bool = False) -> str:
    if name in headings:
        return name
    alike = [heading for heading in headings if heading.strip().casefold() == name.strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    cause = f"The data have {'several columns like' if alike else 'no column'} {name}"
    remedy = "Choose the one to fit with column= or --column." if choice else "Check the name."
    raise DataError(f"{cause}; their columns are {', '.join(list(headings)[:30]) or 'none'}.", remedy, "missing_column")


def _constant(values: Any, name: str) -> float:
    distinct = np.unique(np.asarray(_numbers(values, name)))
    if len(distinct) != 1 or not np.isfinite(distinct[0]):
        remedy = "Declare it as a covariate if it differs from row to row."
        raise DataError(f"The known constant {name} does not have one value in the data.", remedy, "bad_value")
    return float(distinct[0])


def _numbers(values: Any, name: str) -> Any:
    """One dimension of numbers. Long arrays stay where and as they are, and are converted block by block."""
    if type(values) is not np.ndarray:
        values = _as_array(values, name)
    if values.ndim != 1:
        if values.size != max(values.shape, default=1):
            remedy = "Give one column, columns by name, or use fit_many for one sample in each row."
            raise DataError(f"{name} has the shape {values.shape}.", remedy, "bad_shape")
        values = values.reshape(-1)
    if values.dtype.kind in "fiub":
        return values.astype(float) if len(values) <= BLOCK else values
    if values.dtype.kind not in "OUS":
        raise _wrong_type(values, name)
    return np.array([_number(value, row, name) for row, value in enumerate(values.tolist(), 1)])


def _as_array(values: Any, name: str) -> Any:
    if is_lazy(values):
        return _lazy_array(values, name)
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    if isinstance(values, Set | bytes):
        raise DataError(f"{name} is a {type(values).__name__} object.", "Give a list or an array.", "not_numbers")
    try:
        return np.asarray(list(values) if hasattr(values, "__next__") else values)
    except ValueError as error:
        raise DataError(f"The rows of {name} differ in length.", "Give one number in each.", "bad_shape") from error


def _lazy_array(values: Any, name: str) -> Any:
    """A Dask array with known chunks, in which what is missing or masked is nan."""
    import dask.array

    if values.dtype.kind not in "fiub":
        raise _wrong_type(values, name)
    if hasattr(values, "to_dask_array"):
        return values.astype(float).to_dask_array(lengths=True)
    if isinstance(dask.array.utils.meta_from_array(values), np.ma.MaskedArray):
        values = dask.array.ma.filled(values.astype(float), np.nan)
    return values.copy().compute_chunk_sizes() if np.isnan(values.size) else values


def _wrong_type(values: Any, name: str) -> DataError:
    return DataError(f"{name} holds values of type {values.dtype}.", "Convert them to real numbers.", "not_numbers")


def _number(value: Any, row: int, name: str) -> float:
    try:
        return np.nan if value is None or str(value).strip() in ("", "<NA>") else float(value)
    except (TypeError, ValueError, OverflowError):
        cause = f"Row {row} of {name} is {str(value)[:40]!r}, which is not a number."
        raise DataError(cause, "Correct it, or remove the row.", "not_numbers") from None


def _aligned(columns: dict[str, Any]) -> dict[str, Any]:
    length = len(next(iter(columns.values())))
    for name, values in columns.items():
        if len(values) != length:
            cause = f"There are {length} observations, but {len(values)} values of {name}."
            raise DataError(cause, "Give one value for each row.", "bad_shape")
    lazy = next(filter(is_lazy, columns.values()), None)
    if lazy is None:
        return columns
    import dask.array

    return {name: dask.array.asarray(values).rechunk(lazy.chunks) for name, values in columns.items()}
