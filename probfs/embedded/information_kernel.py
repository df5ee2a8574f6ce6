"""`InformationKernel`: mutual information between features."""

import numpy as np

from probfs.data.training_set import TrainingSet
from probfs.divergences.information import information_gain
from probfs.embedded.feature_kernel import FeatureKernel
from probfs.partitions.feature import FeaturePartition
from probfs.quantizers.quantile import QuantileQuantizer
from probfs.quantizers.quantizer import Quantizer
from probfs.runtime.threads import map_threads
from probfs.runtime.types import Floats, Ints

_MAX_BIN_COUNT = 16


class InformationKernel(FeatureKernel):
    """Mutual information in bits between quantized features. The kernel may be indefinite."""

    def __init__(self, data: TrainingSet, quantizer: Quantizer | None) -> None:
        # With n^⅓ bins, both the joint table of two features and the count in each cell grow with n.
        bin_count = int(np.clip(round(data.n_samples ** (1 / 3)), 2, _MAX_BIN_COUNT))
        default_quantizer = QuantileQuantizer(bin_count)
        self._levels = (quantizer or default_quantizer).partition_all(data.matrix)
        y = data.target.response[:, None]
        self._outcome = default_quantizer(y)[0] if data.classes is None else FeaturePartition(data.y)

    def compute_relevance(self) -> Floats:
        return information_gain(self._outcome, self._levels)

    def compute_rows(self, features: Ints, others: Ints | None = None) -> Floats:
        other_levels = self._levels if others is None else self._levels[others]
        partitions = [self._levels[feature] for feature in features]
        return np.array(map_threads(lambda partition: information_gain(partition, other_levels), partitions))
