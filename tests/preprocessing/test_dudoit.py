import numpy as np
import pytest
import rdata
from numpy.testing import assert_allclose
from scipy import stats

from probfs import DudoitPreprocessor


@pytest.mark.filterwarnings("ignore:Unknown encoding")
def test_retains_published_gene_counts_on_golub(shared):
    X = np.asarray(rdata.read_rda(shared / "data" / "microarray" / "golub.RData")["golub"]["x"], float)
    assert DudoitPreprocessor().fit_transform(X).shape == (72, 3571)
    X_test, X_train = np.split(X, [34])
    fitted = DudoitPreprocessor().fit(X_train)
    assert len(fitted.recipe_.outputs) == 3051
    logs = np.log10(X_test[:, fitted.recipe_.outputs].clip(100, 16000))
    assert_allclose(fitted.transform(X_test), stats.zscore(logs, axis=1, ddof=1), atol=1e-12)
