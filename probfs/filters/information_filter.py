"""`InformationFilter`: the base class of filters that measure quantized features."""

from probfs.base.estimator import estimator
from probfs.data.training_set import TrainingSet
from probfs.divergences.divergence import Divergence
from probfs.divergences.information import information_gain
from probfs.divergences.kl import KLDivergence
from probfs.filters.base import INVARIANCE_LAWS, Filter
from probfs.partitions.feature import FeaturePartition
from probfs.partitions.label import LabelPartition
from probfs.partitions.partition import Partition
from probfs.quantizers.mixture import MixtureQuantizer
from probfs.quantizers.quantizer import Quantizer
from probfs.runtime.types import Floats
from probfs.runtime.validation import check_instance, check_number


@estimator
class InformationFilter(Filter):
    """A `Filter` that quantizes features and measures them with a `Divergence`.

    Parameters
    ----------
    n_features : int, default=64
        The maximum number of features to select.
    keep : array-like of str or int, default=()
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.
    quantizer : Quantizer, default=MixtureQuantizer()
        Converts each feature to a `Partition`.
    divergence : Divergence, default=KLDivergence()
        Measures the change in the class distribution. With KL, scores are mutual information in bits.
    smoothing : float, default=0.0
        The pseudo-count that shrinks each cell's class distribution toward the one without the feature.
    """

    quantizer: Quantizer = MixtureQuantizer()
    divergence: Divergence = KLDivergence()
    smoothing: float = 0.0

    def gain(self, labels: Partition, feature: Partition, given: Partition | None = None) -> Floats:
        """Compute `information_gain` with this filter's ``divergence`` and ``smoothing``.

        Parameters
        ----------
        labels : Partition
            The classes.
        feature : Partition
            One quantized feature, or a batch.
        given : Partition, optional
            The partition to condition on.

        Returns
        -------
        ndarray
            The gain of each feature in the batch.
        """
        return information_gain(labels, feature, given, self.divergence, self.smoothing)

    def _check_parameters(self) -> None:
        check_instance("quantizer", self.quantizer, Quantizer)
        check_instance("divergence", self.divergence, Divergence)
        check_number("smoothing", self.smoothing)


class BuiltinInformationFilter(InformationFilter):
    """An `InformationFilter` that declares every optional law and breaks ties by explained variance."""

    laws = INVARIANCE_LAWS

    def score_ties(self, data: TrainingSet) -> Floats:
        # Scores of quantized features take few distinct values. The unquantized features separate them.
        return data.explained.round(14)

    def _create_partitions(self, data: TrainingSet) -> tuple[Partition, FeaturePartition]:
        """Partition the samples by class, and by the level of each feature."""
        return LabelPartition(data.y), self.quantizer.partition_all(data.matrix)


def extract_feature(levels: FeaturePartition, index: int) -> FeaturePartition:
    """Return one feature's partition with its own level count, not the batch's, to keep joint tables small."""
    return FeaturePartition(levels[index].codes)
