"""The cases of the command line, against peer_commands.py. Both durations include imports and reading the file."""

import json
from functools import cache, partial
from pathlib import Path

import joblib
import peers
from api_cases import build_estimated_search_peer
from cases import Case, Peer
from file_formats import cache_input_file, generate_names
from inputs import SHAPES, cache_file, load_input
from methods import PANEL_SIZE, list_peer_pairs, pair_method
from runner import measure_program
from sklearn.linear_model import LogisticRegression

import probfs

_PEER_SCRIPT = Path(__file__).resolve().with_name("peer_commands.py")
_STARTUP_TIMEOUT = 120
_TRAINING_ROW_COUNT = 80


def _bind_program(*arguments, describe_output=None):
    """Return ``measure(timeout)``. A callable argument is evaluated then, so that files are generated lazily."""

    def measure_run(timeout):
        values = [argument() if callable(argument) else argument for argument in arguments]
        return measure_program(values, timeout, describe_output)

    return measure_run


_bind_command = partial(_bind_program, "-m", "probfs")


def _build_script_peer(command, *arguments):
    return Peer(f"a script for {command}", _bind_program(_PEER_SCRIPT, command, *arguments))


def bind_select(input_name, *flags):
    """Return ``measure(timeout)`` for ``probfs select``."""

    def describe_output(directory, _):
        return f"error {json.loads((directory / 'out/result.json').read_text())['balanced_error']:.3f}"

    data_file = partial(cache_input_file, input_name)
    return _bind_command(
        "select", data_file, "--label", "label", "--out", "out", *flags, describe_output=describe_output
    )


@cache
def _measure_peer_startup(input_name):
    return measure_program([_PEER_SCRIPT, "startup", cache_input_file(input_name)], _STARTUP_TIMEOUT)


def _add_startup_time(search_peer, input_name):
    def measure_run(timeout):
        startup = _measure_peer_startup(input_name)
        if startup.status != "done":
            return startup
        search = search_peer.measure(timeout - startup.seconds)
        return search._replace(seconds=startup.seconds + search.seconds)

    note = f"a script's imports and reading, plus a search {search_peer.estimation_note}"
    return search_peer._replace(measure=measure_run, estimation_note=note)


def build_select_case(method, input_name):
    selector, classifier = pair_method(method)
    measure = bind_select(
        input_name, "--selector", selector.cli_argument, "--classifier", classifier.cli_argument
    )
    case_peers = [
        _add_startup_time(build_estimated_search_peer(method, input_name, *pair), input_name)
        for pair in list_peer_pairs(method)
    ]
    return Case("select", method.name, input_name, measure, case_peers)


def _load_training_rows(input_name):
    X, y = load_input(input_name)
    return X[:_TRAINING_ROW_COUNT], y[:_TRAINING_ROW_COUNT]


def _save_panel(input_name, path):
    X, y = _load_training_rows(input_name)
    genes = generate_names("g", X.shape[1])
    result = probfs.evaluate(
        X, y, selector=probfs.AnovaFilter(), size=PANEL_SIZE, n_repeats=1, feature_names=genes
    )
    path.write_text(result.panel.to_json())


def _save_peer_pipeline(input_name, path):
    pipeline = peers.build_pipeline(peers.rank_by_anova, PANEL_SIZE, LogisticRegression())
    joblib.dump(pipeline.fit(*_load_training_rows(input_name)), path)


#: The inputs of each command except select. A command that provides its own data is listed under "small".
COMMAND_INPUTS = {
    "inspect": tuple(SHAPES),
    "predict": tuple(SHAPES),
    "compare": ("small", "usual"),
    "demo": ("small",),
    "reproduce": ("small",),
}


def build_command_case(command, input_name):
    data_file = partial(cache_input_file, input_name)
    panel_file = partial(cache_file, f"{input_name}.json", partial(_save_panel, input_name))
    pipeline_file = partial(
        cache_file, f"{input_name}-pipeline.joblib", partial(_save_peer_pipeline, input_name)
    )
    arguments, peer_arguments = {
        "inspect": ([data_file], [data_file]),
        "predict": ([panel_file, data_file, "--out", "out.csv"], [pipeline_file, data_file]),
        "compare": (
            [data_file, "--label", "label", "--selector", "anova", "--selector", "lasso"],
            [data_file],
        ),
        "demo": (["--out", "out"], []),
        "reproduce": (["golub"], None),
    }[command]
    case_peers = [] if peer_arguments is None else [_build_script_peer(command, *peer_arguments)]
    return Case("command", command, input_name, _bind_command(command, *arguments), case_peers)
