"""`Comparison`: the result of `compare`."""

import html
from collections.abc import Sequence
from typing import Self

import attrs
import pandas as pd

from probfs.runtime.caution import Caution
from probfs.runtime.errors import InputError

_Z_SCORE = 1.96


@attrs.frozen(eq=False, repr=False)
class Comparison:
    """The results of several selectors on the same folds.

    Parameters
    ----------
    table : DataFrame
        A row for each selector and size, and for its ``"mean"`` over the sizes: the held-out ``error``, its
        paired ``difference`` from the first selector's with the ``standard_error`` of that, Nogueira's
        ``stability``, and the ``seconds`` to preprocess and rank one fold.
    measure : str
        The name of the error.
    warnings : list of Caution
        The findings on the study that qualify the result.
    """

    table: pd.DataFrame
    measure: str
    warnings: list[Caution] = attrs.Factory(list)

    @classmethod
    def pool(cls, studies: Sequence["Comparison"]) -> Self:
        """Average the comparisons of several studies.

        Parameters
        ----------
        studies : sequence of Comparison
            With the same kind of outcome, selectors and sizes.

        Returns
        -------
        Comparison
            Its standard errors apply to these studies, and not to others.
        """
        first = studies[0]
        has_same_index = all(study.table.index.equals(first.table.index) for study in studies)
        if not has_same_index or any(study.measure != first.measure for study in studies):
            raise InputError("Only studies with the same kind of outcome, selectors and sizes can be pooled.")
        table = sum((study.table for study in studies[1:]), first.table) / len(studies)
        variance = sum(study.table["standard_error"] ** 2 for study in studies)
        table["standard_error"] = variance**0.5 / len(studies)
        return cls(table, first.measure, [caution for study in studies for caution in study.warnings])

    @property
    def errors(self) -> pd.DataFrame:
        """The error, of shape (n_sizes, n_selectors)."""
        return self._pivot_sizes("error").drop(columns="mean").T.rename(index=int)

    def summary(self) -> pd.DataFrame:
        """Tabulate each selector's error at each size and on average, its stability and its time.

        Returns
        -------
        DataFrame
            A row for each selector.
        """
        means = self.table.xs("mean", level="size")
        return self._pivot_sizes("error").assign(stability=means["stability"], seconds=means["seconds"])

    def differences(self) -> pd.DataFrame:
        """Tabulate each other selector's error minus the first one's.

        Returns
        -------
        DataFrame of str
            Each difference, with the half-width of its 95% interval.
        """
        half_widths = _Z_SCORE * self._pivot_sizes("standard_error")
        table = self._pivot_sizes("difference").map("{:+.3f}".format) + half_widths.map(" ±{:.3f}".format)
        return table.iloc[1:]

    def verdict(self) -> str:
        """State which selectors differ significantly from the first, on average over the sizes.

        Returns
        -------
        str
        """
        means = self.table.xs("mean", level="size")
        others = means.iloc[1:]
        is_significant = others["difference"].abs() > _Z_SCORE * others["standard_error"]
        relations = {
            "is ahead of": is_significant & (others["difference"] > 0),
            "is behind": is_significant & (others["difference"] < 0),
            "cannot be told apart from": ~is_significant,
        }
        clauses = [
            f"{text} {', '.join(others.index[mask])}" for text, mask in relations.items() if mask.any()
        ]
        return f"Averaged over the sizes, {means.index[0]} {'; '.join(clauses)}."

    def sections(self) -> dict[str, pd.DataFrame]:
        """Format `summary` and `differences` for display.

        Returns
        -------
        dict of str to DataFrame of str
            Each table by its title.
        """
        return {
            f"Held-out {self.measure} by panel size": self.summary().map("{:.3f}".format),
            f"Less that of {self.table.index[0][0]}, with a 95% interval": self.differences(),
        }

    def __repr__(self) -> str:
        tables = (f"{title}\n{table.to_string()}" for title, table in self.sections().items())
        return "\n\n".join([*tables, self.verdict()])

    def _repr_html_(self) -> str:
        tables = (f"<p>{html.escape(title)}</p>{table.to_html()}" for title, table in self.sections().items())
        return f"{''.join(tables)}<p>{html.escape(self.verdict())}</p>"

    def _pivot_sizes(self, column: str) -> pd.DataFrame:
        """Return one column of the table, with shape (n_selectors, n_sizes + 1)."""
        selectors, sizes = (self.table.index.unique(level) for level in ("selector", "size"))
        return pd.DataFrame(self.table[column].to_numpy().reshape(len(selectors), -1), selectors, sizes)
