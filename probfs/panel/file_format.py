"""``panel.json``: plain, versioned JSON. Loading it builds only the values in its schema, and runs no code."""

import hashlib
import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from probfs.panel.schema import SCHEMA, decode_value, encode_value
from probfs.resampling.tasks.classification import ClassificationTask
from probfs.resampling.tasks.registry import get_named_task_type
from probfs.resampling.tasks.regression import RegressionTask
from probfs.runtime.errors import InputError

_FORMAT = "probfs-panel"
_VERSION = 2
# The attribute of a Panel that each key stores: as it is, and through the schema.
_PLAIN_KEYS = {"source": "source", "n_training_features": "n_training_features", "inputs": "inputs"}
_ENCODED_KEYS = {
    "preprocessing": "recipe",
    "classifier": "predictor",
    "calibration": "calibration",
    "quality_control": "quality",
}


def format_panel_fields(fields: Mapping[str, Any]) -> str:
    """Return the JSON of a Panel's attributes, with one key on each line."""
    task = fields["task"]
    classes = fields["classes"]
    stored = {
        "format": _FORMAT,
        "version": _VERSION,
        "features": fields["features"],
        "classes": None if classes is None else encode_value(tuple(classes.tolist())),
        "positive": encode_value(fields["positive"]),
        "needs_other_features": len(fields["inputs"]) > len(fields["features"]),
    }
    stored |= {key: fields[name] for key, name in _PLAIN_KEYS.items()}
    schema = {**task.schema, **SCHEMA}
    stored |= {key: encode_value(fields[name], schema) for key, name in _ENCODED_KEYS.items()}
    if task.name != _get_task_name(stored):
        stored["task"] = task.name
    stored["checksum"] = _compute_checksum(stored)
    lines = (
        f' "{key}": {json.dumps(value, ensure_ascii=False, allow_nan=False)}' for key, value in stored.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def read_panel_fields(path: str | PathLike[str]) -> dict[str, Any]:
    """Return the attributes of the Panel that a file stores."""
    stored = _read_document(path)
    version = stored.get("version")
    if type(version) is int and version > _VERSION:
        raise InputError(
            f"{path} has format version {version}, and this probfs reads up to {_VERSION}. Upgrade probfs."
        )
    try:
        if stored["checksum"] != _compute_checksum(stored):
            raise ValueError("it has changed since it was saved")
        return _decode_document(_migrate_version_1(stored) if version == 1 else stored)
    except InputError:
        raise
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        cause = f"no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is corrupt ({cause}). Restore it, or run probfs select again.") from None


def _read_document(path: str | PathLike[str]) -> dict[str, Any]:
    remedy = "Give the panel.json that select wrote."
    try:
        stored = json.loads(Path(path).read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {remedy}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is corrupt or is not JSON ({error}). {remedy}") from None
    if not isinstance(stored, dict) or stored.get("format") != _FORMAT:
        raise InputError(f"{path} is not a probfs panel. {remedy}")
    return stored


def _compute_checksum(stored: dict[str, Any]) -> str:
    """Hash all keys that predictions depend on, independent of whitespace, key order and number formatting."""
    content = {key: value for key, value in stored.items() if key not in ("checksum", "source")}
    canonical = json.dumps(json.loads(json.dumps(content), parse_int=float), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()


def _get_task_name(stored: dict[str, Any]) -> str:
    """Return the stored task. The key is omitted for the two tasks that ``classes`` distinguishes."""
    return stored.get("task", RegressionTask.name if stored["classes"] is None else ClassificationTask.name)


def _decode_document(stored: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(stored["source"], dict):
        raise TypeError("its source is not an object")
    labels = stored["classes"]
    classes = None if labels is None else np.array(labels, object if str in map(type, labels) else None)
    task = get_named_task_type(_get_task_name(stored))(classes=classes, positive=stored["positive"])
    fields = {"features": stored["features"], "classes": classes, "positive": task.positive, "task": task}
    fields |= {name: stored[key] for key, name in _PLAIN_KEYS.items()}
    schema = {**task.schema, **SCHEMA}
    return fields | {name: decode_value(stored[key], schema) for key, name in _ENCODED_KEYS.items()}


def _migrate_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Convert a version 1 document, which has no calibration, and for quality control only the training ranges."""
    reference = stored["reference"]
    feature_count = len(stored["features"])
    input_count = len(stored["inputs"])
    is_counts = any(step["kind"] == "normalize" for step in stored["preprocessing"]["steps"])
    quality_control = {
        "kind": "quality-control",
        "minimums": reference["lows"],
        "maximums": reference["highs"],
        "deviations": reference["deviations"],
        "min_spreads": reference["least_spreads"],
        "min_peak": reference["least_peak"],
        "weights": [1 / feature_count] * feature_count,
        "has_non_detects": [False] * feature_count,
        "excludes_zero": [False] * feature_count,
        # The rates were not recorded. With 0.4, a cohort must be constant over 17 samples to fail.
        "tie_rates": [0.4 if spread > 0 else 1.0 for spread in reference["least_spreads"]],
        "class_means": None,
        "within_deviations": None,
        "panel_levels": None,
        "sentinels": None,
        "library_shares": [1 / input_count] * input_count if is_counts else None,
        "numbered_names": None,
    }
    return stored | {"positive": None, "calibration": None, "quality_control": quality_control}
