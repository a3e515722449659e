import numpy as np
import pytest

from longarm_simulator.environments.table_file import OutcomeTableFile
from longarm_simulator.errors import SimulationError
from longarm_table_reader import File, TableError

SOLVERS = "year,x_size,x_kind,y_quick,y_sure\n2020,3,graph,1.5,4\n2021,,tree,9,2\n2022,5,,3,3\n"


@pytest.fixture
def file(tmp_path):
    def write(content, **options):
        path = tmp_path / "table.txt"
        path.write_text(content)
        return OutcomeTableFile(File(path, options.pop("decimal", None)), **options)

    return write


def played(table, shuffle=False, seed=0):
    return list(table.scenario(shuffle).build(table.rows, np.random.default_rng(seed)).rounds)


@pytest.mark.parametrize(("objective", "targets"), [("loss", [1.5, 2, 3]), ("reward", [4, 9, 3])])
def test_rows_are_played_in_order_against_their_own_best_arm(file, objective, targets):
    rounds = played(file(SOLVERS, context=["x_*"]).with_outcomes(["y_*"], objective))
    assert [arm.name for arm in rounds[0].arms] == ["y_quick", "y_sure"]
    assert [round_.outcomes for round_ in rounds] == [[1.5, 4], [9, 2], [3, 3]]
    assert [round_.target for round_ in rounds] == targets
    assert [round_.context for round_ in rounds] == [
        {"x_size": 3, "x_kind": "graph"},
        {"x_kind": "tree"},
        {"x_size": 5},
    ]


@pytest.mark.parametrize("context", [[], ["*"]])
def test_the_context_is_every_other_column_and_never_an_outcome(file, context):
    table = file(SOLVERS, context=context).with_outcomes(["y_quick", "Y sure"], "loss")
    assert list(table.context) == ["year", "x_size", "x_kind"]


def test_a_label_loses_nothing_and_every_other_arm_loses_one(file):
    rounds = played(file("Right arm,n\nb,1\n007,2\nb,3\n").with_label("right_arm"))
    assert [arm.name for arm in rounds[0].arms] == ["007", "b"]
    assert [round_.outcomes for round_ in rounds] == [[1, 0], [0, 1], [1, 0]]
    assert rounds[0].context == {"n": 1}


def test_a_shuffle_plays_each_row_once_and_follows_the_seed(file):
    table = file("n,label\n" + "".join(f"{n},{n % 2}\n" for n in range(30))).with_label("label")
    first, again, other = ([r.context["n"] for r in played(table, True, s)] for s in (0, 0, 1))
    assert first == again != other
    assert sorted(first) == list(range(30))
    assert all(r.outcomes[r.context["n"] % 2] == 0 for r in played(table, True))
    with pytest.raises(SimulationError, match=r"has 30 rows .* 31 rounds"):
        table.scenario(True).build(31, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "2.0", ""], [1, 2, None]),
        (["1", "2.5", "N/A", "#DIV/0!"], [1.0, 2.5, None, None]),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["12", "007"], ["12", "007"]),
        (["1.50", "1,234", "none", "tall"], ["1.50", "1,234", "none", "tall"]),
        (["1", "12345678901234567890"], ["1", "12345678901234567890"]),
        (["TRUE", "false"], [True, False]),
    ],
)
def test_a_column_has_one_type(file, cells, values):
    rows = "".join(f"{cell}\t{at}\n" for at, cell in enumerate(cells))
    assert repr(file(f"x\tlabel\n{rows}").with_label("label").context["x"]) == repr(values)


@pytest.mark.parametrize(
    "content",
    [
        "Yearly runs\n\n;Size;Y a;Y b\n0;2;1,5;3\n1;;2;4\n",
        '{"Size": 2, "Y a": 1.5, "Y b": 3}\n{"y_a": 2, "Y b": 4}\n',
    ],
)
def test_a_pattern_finds_its_columns_however_the_file_was_saved(file, content):
    table = file(content).with_outcomes(["y_*"], "loss")
    assert (table.outcomes.tolist(), table.context) == ([[1.5, 3], [2, 4]], {"Size": [2, None]})


@pytest.mark.parametrize(
    ("content", "context", "message"),
    [
        ("x,a,b\n1,2,3\n", [], r"no column 'y_\*', only 'x', 'a', 'b'"),
        ("x,y_a\n1,2\n", [], "'y_a' is one column; name the arm's column with --arm"),
        ("x,y_a,y_b\n1,2,\n", [], "row 2, column 'y_b': it is empty"),
        ("x,y_a,y_b\n1,2,1e20\n", [], "past the largest outcome"),
        ("x,y_a,y_b\n1,2,3\ninf,2,3\n", [], "row 3, column 'x': 'inf' is not a number"),
        ('x,y_a,y_b\n"1,234",2,3\n', [], "row 2, column 'x': .* give --decimal"),
        ("x,x,y_a,y_b\n1,1,2,3\n", [], "each named 'x'"),
        ("x,y_a,y_b\n1,2,3\n", ["z*"], r"no column 'z\*'"),
        ("x,y_a,y_b\n1,2,3\n", ["y_a"], "'y_a' holds the outcome"),
    ],
)
def test_bad_outcomes_or_context_are_named(file, content, context, message):
    with pytest.raises(TableError, match=message):
        file(content, context=context).with_outcomes(["y_*"], "loss")


@pytest.mark.parametrize(
    ("labels", "message"),
    [("aa", "names 1: 'a'"), (range(1_001), "names 1,001"), (["a", ""], "row 3.* is empty")],
)
def test_bad_labels_are_named(file, labels, message):
    with pytest.raises(TableError, match=message):
        file("x,label\n" + "".join(f"1,{label}\n" for label in labels)).with_label("label")
