"""Tables whose orientation cannot be inferred."""

import pytest
from numpy.testing import assert_array_equal

from probfs import InputError, read


def test_ambiguous_orientation_must_be_passed(write_file):
    path = write_file("id,a,b\nc,1,2\nd,3,4\n")
    with pytest.raises(InputError, match=r"orientation='genes-in-rows'.*orientation='samples-in-rows'"):
        read(path, require_labels=False)
    assert_array_equal(read(path, orientation="genes-in-rows", require_labels=False).X, [[1, 3], [2, 4]])
    assert_array_equal(read(path, orientation="samples-in-rows", require_labels=False).X, [[1, 2], [3, 4]])
    with pytest.raises(InputError, match="not 'sideways'"):
        read(path, orientation="sideways")
