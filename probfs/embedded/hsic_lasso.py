"""`HSICLasso`: a non-negative lasso on Gram matrices, exact or averaged over blocks of samples."""

import math
from typing import Literal

import numpy as np

from probfs.base.estimator import estimator
from probfs.base.selector import Selector
from probfs.data.outcome import OutcomeKind
from probfs.data.training_set import TrainingSet
from probfs.embedded.hsic_kernel import HSICKernel
from probfs.embedded.kernel_path import KernelPath
from probfs.runtime.errors import InputError
from probfs.runtime.types import Ints, Mask, Seed
from probfs.runtime.validation import check_count, check_number

# By default this many samples form one block. With more, blocks shrink to keep the cost constant.
_MAX_EXACT_SAMPLE_COUNT = 500
_MIN_AUTO_BLOCK_SIZE = 20
_MAX_BLOCK_SIZE = 1000
# A narrow kernel resolves finer effects but has less power for smooth ones, so it needs many samples.
_MAX_UNIT_WIDTH_SAMPLE_COUNT = 100
_MIN_AUTO_WIDTH = 0.5


@estimator
class HSICLasso(Selector):
    """A non-negative lasso that approximates the outcome's Gram matrix by those of the features.

    It selects features on which the outcome depends in any way, and which do not depend on each other. They rank
    by their order of entry. The path stops after ``n_features`` entries, at most 500, or when no further feature
    enters. Only features that entered are selected; in ``order_`` the rest follow by their final gradient.

    Parameters
    ----------
    n_features : int, default=64
        The maximum number of features to select.
    keep : array-like of str or int, default=()
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.
    width : "auto" or float, default="auto"
        The width of each feature's Gaussian kernel, in standard deviations. A narrower kernel resolves finer
        effects and has less power for smooth ones. "auto" is ``(100 / n_samples)^⅓``, clipped to [0.5, 1].
    block_size : int, optional
        The maximum number of samples in a block, from 8 to 1,000. One block gives the exact form; with more, the
        unbiased HSIC estimate is averaged over them, and small blocks miss more weak effects. Time is
        proportional to samples x ``block_size`` x features, or on sparse input to the pairs of non-zeros within
        blocks. The default is one block up to 500 samples, and then shrinks to 20.
    outcome : {"auto", "classes", "continuous"}, default="auto"
        How to parse ``y``. "auto" treats integers as classes, so pass "continuous" for integer doses.
    random_state : int, Generator or None, default=0
        The seed for assigning samples to blocks.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        The alpha at which each feature entered, or 0 if it did not.

    References
    ----------
    Yamada et al. (2014).

    Examples
    --------
    >>> import numpy as np
    >>> import probfs
    >>> X = np.random.default_rng(0).normal(size=(50, 5))
    >>> probfs.HSICLasso(n_features=1).fit(X, X[:, 3] ** 2).selected_.tolist()
    [3]
    """

    supports_continuous = True

    width: Literal["auto"] | float = "auto"
    block_size: int | None = None
    outcome: OutcomeKind = "auto"
    random_state: Seed = 0

    def rank_features(self, data: TrainingSet) -> Ints:
        kernel = HSICKernel(data, self._split_samples(data.n_samples), self._get_width(data.n_samples))
        entries = KernelPath(kernel, data, self.n_features, is_nonnegative=True).find_entries()
        self.scores_ = entries.alphas
        return data.rank(self.scores_, lambda: entries.screening_scores)

    def _get_chosen_mask(self, data: TrainingSet) -> Mask:
        return self.scores_ > 0

    def _get_width(self, sample_count: int) -> float:
        if isinstance(self.width, str) and self.width == "auto":
            return float(np.clip(np.cbrt(_MAX_UNIT_WIDTH_SAMPLE_COUNT / sample_count), _MIN_AUTO_WIDTH, 1))
        return check_number("width", self.width, 1e-3, 10)

    def _split_samples(self, sample_count: int) -> list[Ints]:
        size = max(_MAX_EXACT_SAMPLE_COUNT**2 // sample_count, _MIN_AUTO_BLOCK_SIZE)
        if self.block_size is not None:
            size = min(sample_count, check_count("block_size", self.block_size, 8))
            if size > _MAX_BLOCK_SIZE:
                raise InputError(
                    f"A block of {size:,} samples takes {2 * size**2 / 2**20:,.0f} MiB for each of hundreds of "
                    f"features in the working set. Set block_size to at most {_MAX_BLOCK_SIZE:,}, or to None."
                )
        rows = np.random.default_rng(self.random_state).permutation(sample_count)
        return [np.sort(block) for block in np.array_split(rows, math.ceil(sample_count / size))]
