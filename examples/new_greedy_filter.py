"""A new greedy filter is one method. Run this file with pytest to check it against the laws."""

import probfs


class Novelty(probfs.GreedyFilter):
    """Relevance, discounted by the highest correlation with a chosen feature."""

    laws = ("symmetric", "scale-invariant", "any-storage")

    def criterion(self, data, chosen):
        correlation = abs(data.correlations(chosen)).max(axis=0) if chosen else 0
        return data.explained * (1 - correlation)


TestNovelty = probfs.testing.suite(Novelty())

if __name__ == "__main__":
    data = probfs.simulate()
    print(Novelty(n_features=5).fit(data.X, data.y).summary())
