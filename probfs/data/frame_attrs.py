"""The metadata and cautions of a Dataset, stored in ``DataFrame.attrs`` so that they survive `to_frame`."""

import json

import attrs
import numpy as np
import pandas as pd

from probfs.data.sample_metadata import SampleMetadata
from probfs.runtime.caution import Caution

# The value under this key is one JSON string, since pandas deep-copies and serialises attrs.
_ATTRS_KEY = "probfs"


def encode_frame_attrs(metadata: SampleMetadata, cautions: list[Caution]) -> dict[str, str]:
    """Return the ``attrs`` for a DataFrame of these samples. They are empty if there is nothing to store."""
    if metadata.groups is None and not metadata.batches and not cautions:
        return {}
    stored = {
        "groups": metadata.groups,
        "batches": metadata.batches,
        "cautions": [attrs.asdict(caution) for caution in cautions],
        "sample_ids": metadata.ids,
    }
    return {_ATTRS_KEY: json.dumps(stored, default=np.ndarray.tolist)}


def decode_frame_attrs(frame: pd.DataFrame) -> tuple[SampleMetadata, list[Caution]]:
    """Return the stored metadata for the rows of ``frame``, and the cautions.

    Both are empty unless the index of ``frame`` holds only stored sample IDs.
    """
    if _ATTRS_KEY in frame.attrs:
        stored = json.loads(frame.attrs[_ATTRS_KEY])
        rows = pd.Index(stored["sample_ids"]).get_indexer_for(frame.index)
        if len(rows) == len(frame) and (rows >= 0).all():
            metadata = SampleMetadata.from_labels(stored["sample_ids"], stored["groups"], stored["batches"])
            return metadata.take_samples(rows), [Caution(**fields) for fields in stored["cautions"]]
    return SampleMetadata(), []
