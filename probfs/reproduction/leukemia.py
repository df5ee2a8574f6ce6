"""Our results on Golub's leukemia study, compared with the published ones."""

from collections.abc import Iterator
from typing import Self

import attrs
import numpy as np
import pandas as pd

from probfs.filters.mixture_overlap import MixtureOverlapFilter
from probfs.filters.neighborhood import NeighborhoodAnalysis, neighborhood_analysis
from probfs.filters.three_stage import ThreeStageFilter
from probfs.preprocessing.dudoit import DudoitPreprocessor
from probfs.reproduction import leukemia_methods as methods
from probfs.reproduction.error_curves import TrainTestStudy, find_best_row, get_curve
from probfs.runtime.types import Floats

# Xing's test errors and gene count at the size that is best on the test set.
_XING_AT_BEST_SIZE = {"kNN": (0, 40), "Gaussian": (1, 12), "logistic": (0, 8)}
# Xing's test errors at the size chosen by leave-one-out.
_XING_AT_CHOSEN_SIZE = {"kNN": 2, "Gaussian": 3, "logistic": 0}


@attrs.frozen
class PublishedResult:
    """A published count of ``unit`` and ours, with the panel sizes if known. The fields are CSV columns."""

    source: str
    result: str
    unit: str
    published: int
    ours: int
    published_genes: int | None = None
    our_genes: int | None = None
    optimistic: bool = False  #: Whether the size is chosen on the test set.

    @property
    def title(self) -> str:
        """The result's name, marked if it is optimistic."""
        return f"{self.result} (optimistic)" if self.optimistic else self.result

    @property
    def comparison(self) -> str:
        """Whether and how our count differs, as text."""
        difference = self.ours - self.published
        if difference:
            return f"differs: {abs(difference):,} {'more' if difference > 0 else 'fewer'}"
        return "same" if self.published_genes in (None, self.our_genes) else "differs in size"


@attrs.frozen(eq=False)
class Reproduction:
    """The results of all experiments: ``errors`` from `TrainTestStudy.count_errors`, and the training scores."""

    study: TrainTestStudy
    errors: pd.DataFrame
    neighborhood: NeighborhoodAnalysis
    overlap: Floats
    gain: Floats
    delta: Floats

    @classmethod
    def run_experiments(cls, study: TrainTestStudy) -> Self:
        """Run every experiment on ``study``."""
        X = study.X[study.train]
        y = study.classes[study.y[study.train]]
        gain_filter, blanket_filter = ThreeStageFilter().fit(X, y).stages_
        errors = study.count_errors(methods.run_all_methods)
        neighborhood = neighborhood_analysis(methods.compute_log_intensities(X), y)
        overlap = 1 - MixtureOverlapFilter().fit(X).scores_
        return cls(study, errors, neighborhood, overlap, gain_filter.scores_, blanket_filter.scores_)

    def compare_with_papers(self) -> list[PublishedResult]:
        """Pair every published result with ours."""
        return [
            *self._compare_golub(),
            *self._compare_xing(),
            *self._compare_guyon(),
            *self._compare_dudoit(),
        ]

    def choose_settings(self) -> pd.DataFrame:
        """Tabulate each tunable method and classifier at the setting with the fewest leave-one-out errors."""
        rows = []
        for method, classifier in self.errors.index.droplevel("setting").unique():
            if method != methods.VOTING and classifier != "SVM":
                row = find_best_row(get_curve(self.errors, method, classifier), "leave-one-out")
                rows.append((method, classifier, row.name, row["leave-one-out"], row["test"]))
        return pd.DataFrame(rows, columns=["method", "classifier", "setting", "leave-one-out", "test"])

    def _compare_golub(self) -> Iterator[PublishedResult]:
        errors = get_curve(self.errors, methods.VOTING, "weighted voting").iloc[0]
        for subset, rows, published in ("test", self.study.test, 29), ("leave-one-out", self.study.train, 36):
            ours = len(rows) - errors[f"{subset} uncalled"]
            yield PublishedResult(
                "Golub", f"voting, {subset}: called of {len(rows)}", "samples", published, ours
            )
            yield PublishedResult("Golub", f"voting, {subset}: wrong calls", "errors", 0, errors[subset])
        gene_count = int(self.neighborhood.beyond_chance().sum())
        yield PublishedResult("Golub", "genes beyond chance (theirs rounded)", "genes", 1100, gene_count)

    def _compare_xing(self) -> Iterator[PublishedResult]:
        for classifier, (published, size) in _XING_AT_BEST_SIZE.items():
            row = find_best_row(get_curve(self.errors, methods.BLANKET, classifier), "test")
            name = f"{classifier}: test errors, best size"
            yield PublishedResult("Xing", name, "errors", published, row["test"], size, int(row.name), True)
        for classifier, published in _XING_AT_CHOSEN_SIZE.items():
            row = find_best_row(get_curve(self.errors, methods.BLANKET, classifier), "leave-one-out")
            name = f"{classifier}: test errors, size by leave-one-out"
            yield PublishedResult("Xing", name, "errors", published, row["test"], our_genes=int(row.name))

    def _compare_guyon(self) -> Iterator[PublishedResult]:
        errors = get_curve(self.errors, methods.ELIMINATION, "SVM")["test"]
        for size, published in (8, 0), (16, 0), (self.study.X.shape[1], 5):
            yield PublishedResult(
                "Guyon", f"SVM: test errors, {size:,} genes", "errors", published, errors.loc[size]
            )

    def _compare_dudoit(self) -> Iterator[PublishedResult]:
        for X, published in (self.study.X, 3571), (self.study.X[self.study.train], 3051):
            gene_count = np.shape(DudoitPreprocessor().fit_transform(X))[1]
            yield PublishedResult("Dudoit", f"genes kept on {len(X)} samples", "genes", published, gene_count)
