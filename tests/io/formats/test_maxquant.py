"""MaxQuant rows whose width differs from the header's."""

import pytest

from probfs import InputError

TEXT = (
    "Protein IDs\tLFQ intensity a\tLFQ intensity b\tLFQ intensity c\tReverse\nP1\t1\t2\t3\t\nP2\t4\t5\t6\t\n"
)


def test_omitted_trailing_cells_are_restored(read_content):
    assert read_content(TEXT.replace("\t\n", "\n")).X.tolist() == [[1, 4], [2, 5], [3, 6]]


def test_missing_heading_is_rejected_instead_of_shifting_the_samples(read_content):
    with pytest.raises(InputError, match="4 headings but longer rows"):
        read_content(TEXT.replace("LFQ intensity a\t", ""))
