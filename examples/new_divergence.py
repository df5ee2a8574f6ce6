"""A new Divergence is one method, and works in every filter that takes ``divergence=``."""

import probfs


class SquaredDistance(probfs.Divergence):
    """``Σ (p - q)²``, whose information gain is the decrease in Gini impurity."""

    def __call__(self, p, q):
        return ((p - q) ** 2).sum(axis=-1)


data = probfs.simulate()
selector = probfs.ThreeStageFilter(n_features=5, divergence=SquaredDistance()).fit(data.X, data.y)
print(selector.summary().head())
