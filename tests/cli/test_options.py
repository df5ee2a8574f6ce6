import pytest

import probfs
from probfs.cli.options import format_flag
from probfs.runtime.arguments import format_argument, use_argument_formatter


@pytest.mark.parametrize(
    ("name", "value", "python_text", "command_text"),
    [
        ("label_pattern", None, "`label_pattern`", "--label-pattern"),
        ("groups", "Patient no.", "groups='Patient no.'", "--groups 'Patient no.'"),
        ("classes", ["a", "b"], "classes=['a', 'b']", "--class a --class b"),
        ("n_permutations", 0, "n_permutations=0", "--permutations 0"),
        ("n_folds", 3, "n_folds=3", "n_folds=3"),
    ],
)
def test_argument_is_a_flag_only_inside_a_command(name, value, python_text, command_text):
    with use_argument_formatter(format_flag):
        assert format_argument(name, value) == command_text
    assert format_argument(name, value) == python_text


@pytest.mark.parametrize("flag", ["--labels", "--groups", "--group-pattern", "--label", "--label-pattern"])
def test_repeated_single_valued_flag_is_rejected(run_cli, tmp_path, flag):
    process = run_cli("select", tmp_path / "x.csv", flag, "a", flag, "b", "--out", tmp_path / "out")
    assert process.exit_code == 1
    assert f"{flag} takes one value" in process.stderr


def test_error_names_the_flag_and_keeps_user_text(run_cli, tmp_path):
    path = tmp_path / "`label` groups='none'.csv"
    path.write_text("sample,TP53,MYC,type\ns1,1.5,2,a\ns2,2.5,4,b\n")
    process = run_cli("select", path, "--label", "`groups`", "--out", tmp_path / "out")
    assert "--label" in process.stderr
    assert "'`groups`'" in process.stderr
    assert path.name in process.stderr


def test_empty_reading_option_is_the_default(run_cli, tmp_path):
    path = tmp_path / "x.csv"
    path.write_text("sample,TP53,MYC,type\ns1,1.5,2,a\ns2,2.5,4,b\n")
    process = run_cli("inspect", path, "--groups", "", "--encoding", "")
    assert process.exit_code == 0, process.stderr
    assert process.stdout == run_cli("inspect", path).stdout


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        ("--seed", -1),
        ("--permutations", -1),
        ("--jobs", 0),
        ("--size", 0),
        ("--positive", "absent"),
        ("--prevalence", 2),
    ],
)
def test_an_invalid_value_is_reported_under_its_flag(run_cli, tmp_path, flag, value):
    data = probfs.simulate(20, 20)
    data.to_frame().assign(label=data.y).rename_axis("sample").to_csv(tmp_path / "x.csv")
    process = run_cli(
        "select", tmp_path / "x.csv", "--label", "label", flag, value, "--out", tmp_path / "out"
    )
    assert f"Error: {flag} " in process.stderr
