"""`read`: from a user's files to a labelled `Dataset`."""

from collections.abc import Sequence

import attrs

from probfs.data.annotations.cells import format_cells
from probfs.data.annotations.names import normalize_name
from probfs.data.dataset import Dataset, SampleSheet
from probfs.io.features.clinical import add_clinical_cautions, exclude_clinical_features, restore_features
from probfs.io.features.exclusions import exclude_reserved_names, keep_matching_columns
from probfs.io.features.recoding import exclude_label_features
from probfs.io.formats.format import Format
from probfs.io.labels.class_mapping import Classes
from probfs.io.labels.groups import INDEPENDENT, apply_groups
from probfs.io.labels.label import (
    SAMPLE_NAME,
    add_censoring_caution,
    apply_label,
    apply_pattern,
    choose_label,
    get_annotation,
)
from probfs.io.labels.sample_sheet import collect_sheet_ids, join_by_position, join_sheet
from probfs.io.layout.orientation import GENES_IN_ROWS, SAMPLES_IN_ROWS
from probfs.io.options import Options
from probfs.io.sources import load_data, load_labels
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike
from probfs.runtime.validation import check_choice


def read(
    source: ArrayLike,
    labels: ArrayLike = None,
    label: str | None = None,
    *,
    label_pattern: str | None = None,
    classes: Classes | None = None,
    groups: str | None = None,
    group_pattern: str | None = None,
    columns: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    orientation: str | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    layer: str | None = None,
    format: Format | str | None = None,
    features: Sequence[str] | None = None,
    known_classes: Sequence[str] | None = None,
    require_labels: bool | None = None,
) -> Dataset:
    """Read measurements and their labels.

    Parameters
    ----------
    source : path-like, DataFrame or AnnData
        A file's format is recognised by its content.
    labels : path-like, DataFrame, Series, mapping or sequence, optional
        A sample sheet, joined by sample ID. A CLS file or a sequence has no IDs, and is joined by position.
    label, groups : str, optional
        The column, row or annotation that holds the labels, and the one that holds the groups, such as
        patients. ``label`` is needed only if there are several candidates. Without ``groups``, a patient
        column with repeated values is used; ``groups="none"`` declares the samples independent.
    label_pattern, group_pattern : str, optional
        Regular expressions whose first group, or whole match, is taken from ``label`` and ``groups`` or,
        without those, from the sample names.
    classes : sequence of str or mapping, optional
        The classes to keep. ``"new=old1+old2"``, or ``{"new": ["old1", "old2"]}``, merges some.
    columns : str, optional
        A regular expression for the columns that are data.
    ignore : sequence of str
        The names of columns or rows that are not data.
    keep : sequence of str
        Numeric clinical columns of the table or the sheet that are to be features.
    orientation : {"genes-in-rows", "samples-in-rows"}, optional
        Needed only if it cannot be inferred from the table.
    encoding : str, default "utf-8"
        The text encoding of ``source`` and ``labels``.
    sheet, layer : str, optional
        The workbook's sheet, and the AnnData's layer or ``"raw"``, that holds the values.
    format : Format or str, optional
        A format or its name, which overrides the recognition by content.
    features, known_classes : sequence of str, optional
        Names known from another cohort. Features determine the orientation and the column of names, and a
        numeric annotation among them becomes a feature. A label that differs from a known class only in
        case or spaces takes its spelling.
    require_labels : bool, optional
        If true, an absent or ambiguous label is an error, as is a sample that the sheet does not list. If
        false, every sample is kept, with None for no label, and ``y`` is None if none has one. By default
        labels are required if a label argument is passed, and otherwise read if there is one candidate.

    Returns
    -------
    Dataset
        Its ``cautions`` state what was assumed. No warning is issued for them.

    Raises
    ------
    InputError
        If a file is unreadable or ambiguous. The message names the location and the remedy.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"gene": ["TP53", "MYC"], "s1": [1.5, 7.5], "s2": [2.5, 8.0]})
    >>> data = read(table, labels={"s2": "normal", "s1": "tumour"})
    >>> data.feature_names, data.y.tolist()
    (['TP53', 'MYC'], ['tumour', 'normal'])
    """
    if orientation is not None:
        check_choice(format_argument("orientation"), orientation, (GENES_IN_ROWS, SAMPLES_IN_ROWS))
    keep_all = require_labels is False
    if require_labels is None:
        require_labels = bool(classes) or any(value is not None for value in (labels, label, label_pattern))
    loaded_labels = None if labels is None else load_labels(labels, encoding)
    sample_sheet = loaded_labels if isinstance(loaded_labels, SampleSheet) else None
    options = Options(
        encoding=encoding,
        layer=layer,
        sheet=sheet,
        orientation=orientation,
        columns=columns,
        ignore=frozenset(map(normalize_name, format_cells(ignore))),
        keep=frozenset(map(normalize_name, format_cells(keep))),
        samples=collect_sheet_ids(sample_sheet) if sample_sheet else frozenset(),
        features=frozenset(() if features is None else map(normalize_name, features)),
        label=None if label is None else normalize_name(label),
        groups=None if groups is None or normalize_name(groups) == INDEPENDENT else normalize_name(groups),
    )

    data, is_columns_applied = load_data(source, format, options)
    if isinstance(loaded_labels, list):
        label = label or "class"
        data = join_by_position(data, loaded_labels, label)
    if columns is not None and not is_columns_applied:
        data = keep_matching_columns(data, columns)
    data = exclude_reserved_names(data, options, sample_sheet.header if sample_sheet else ())
    if columns is None and not is_columns_applied:
        data = exclude_clinical_features(data, options)

    headings = list(data.annotations)
    if sample_sheet:
        # With a sample sheet, the data file's annotations are the label only on request.
        data, headings = join_sheet(data, sample_sheet, require_all=require_labels)
        data = attrs.evolve(data, sample_sheet=sample_sheet)
    reserved_names = {options.groups, *options.ignore, *options.keep}
    headings = [heading for heading in headings if normalize_name(heading) not in reserved_names]
    label_source = sample_sheet.source if sample_sheet else data.source
    if label is None and label_pattern is not None:
        label = SAMPLE_NAME
    try:
        label = label or choose_label(data, headings, label_source, has_sheet=labels is not None)
        label, cells = get_annotation(data, label, "label", label_source)
        cells = apply_pattern(cells, label_pattern, "label_pattern")
        known_classes = [] if known_classes is None else format_cells(known_classes)
        data, raw_labels = apply_label(data, label, cells, classes or (), known_classes, keep_all=keep_all)
    except InputError as error:
        if require_labels:
            raise
        data = data.with_note(f"Read without labels. {error}")

    data = restore_features(data, options)
    # The first cohort determines the features of a second one.
    if data.y is not None and features is None:
        data = add_censoring_caution(exclude_label_features(data, raw_labels))
    data = apply_groups(data, groups, group_pattern)
    if features is None:
        data = add_clinical_cautions(data, options)
    return data.with_note(f"Read {data.X.shape[0]:,} sample(s) and {data.X.shape[1]:,} features.")
