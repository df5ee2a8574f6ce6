"""`SampleMetadata`, and its storage in the attrs of a DataFrame."""

import pandas as pd

from probfs import Caution, SampleMetadata
from probfs.data.frame_attrs import decode_frame_attrs, encode_frame_attrs

METADATA = SampleMetadata.from_labels(["a", "b", "c"], ["p2", "p1", "p2"], {"plate": ["x", "x", "y"]})
CAUTIONS = [Caution("code", "A message.")]


def create_frame(index):
    frame = pd.DataFrame({"gene": 0.0}, index)
    frame.attrs = encode_frame_attrs(METADATA, CAUTIONS)
    return frame


def test_frame_attrs_follow_the_rows_of_the_frame():
    metadata, cautions = decode_frame_attrs(create_frame(["c", "b"]))
    assert metadata.ids.tolist() == ["c", "b"]
    assert metadata.groups.tolist() == [1, 0]
    assert metadata.batches["plate"].tolist() == [1, 0]
    assert cautions == CAUTIONS


def test_frame_attrs_are_ignored_if_a_sample_is_unknown():
    metadata, cautions = decode_frame_attrs(create_frame(["a", "z"]))
    assert metadata.groups is None
    assert not metadata.batches
    assert not cautions


def test_ids_alone_are_not_stored():
    assert encode_frame_attrs(SampleMetadata.from_labels(["a"], None, {}), []) == {}
