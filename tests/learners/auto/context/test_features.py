from longarm.learners.auto.context.feature_tracker import MAX_NAMES, FeatureTracker
from longarm.learners.auto.context.features import MAX_VALUES, field_of, flatten, is_number


def readable(document):
    return {name.replace("\0", ""): value for name, value in flatten(document).items()}


def test_every_kind_of_json_value_is_read():
    document = {
        "a": {"b": 1.5, "c": None},
        "d": True,
        "e": 3,
        "f": ["x", {"g": "y"}],
        "h": [4, 5.5],
    }
    assert readable(document) == {
        ".a.b#": 1.5,
        ".a.c=None": 1,
        ".d=True": 1,
        ".e#": 3,
        ".e=3": 1,
        ".f=x": 1,
        ".f.g=y": 1,
        ".h#0": 4,
        ".h#1": 5.5,
    }


def test_the_values_of_a_key_share_a_field():
    first, second, number = flatten({"tags": ["x", "y"]}) | flatten({"tags": 0.5})
    assert field_of(first) == field_of(second) != field_of(number)
    assert is_number(number)
    assert not is_number(first)


def test_a_huge_document_gives_few_short_names_and_keeps_its_shallow_ones():
    flat = flatten({"bulk": {"k" * 500 + str(n): "v" * 500 for n in range(1_000)}, "plan": "pro"})
    assert len(flat) <= MAX_VALUES
    assert max(map(len, flat)) < 100
    assert ".plan\0=pro" in flat


def test_ids_neither_become_regulars_nor_crowd_them_out():
    scout = FeatureTracker()
    for number in range(300):
        seen = [f"{number}-{item}" for item in range(40)]
        scout.observe(flatten({"seen": seen, "day": "ABC"[number % 3]}))
        assert len(scout.counts) <= MAX_NAMES
    assert sorted(feature.name[-1] for feature in scout.regulars()) == ["A", "B", "C"]


def test_a_wild_value_does_not_set_a_number_s_scale_and_a_constant_has_none():
    scout = FeatureTracker()
    for value in (1e15, *range(10, 20)):
        scout.observe(flatten({"varied": float(value), "constant": 1.0}))
    [(name, centre, scale)] = scout.regulars()
    assert (name, centre) == (".varied\0#", 15)
    assert 2 < scale < 6
