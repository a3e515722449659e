import csv
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longarm_files import TableError, read_rows

PLAIN = "arm,wait_time\nCafé,1.5\nbold,-1234.25\n"


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "log.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def read(path, **options):
    rows = read_rows(path, ["arm", "wait_time"], **options)
    return [(row.text("arm"), row.number("wait_time")) for row in rows]


@pytest.mark.parametrize(
    "content",
    [
        *(PLAIN.encode(each) for each in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        *(PLAIN.replace("\n", end) for end in ("\r\n", "\r", ",\n,,\n \n")),
        *(PLAIN.replace(",", separator) for separator in (";", "\t", "|", " , ")),
        PLAIN.replace("é", "e\u0301"),
        "Report by arm\nExported,today\n\n" + PLAIN,
        "sep=;\narm;wait_time\nCafé;1,5\nbold;−1.234,25",
        "arm;wait_time\nCafé;1,500\nbold;1\u00a0234,25-",
        'Wait Time,note,ARM\n15e-1,"two\nlines",Café\n"(1,234.25)",,bold\n',
        '{"arm": "Café", "wait_time": 1.5}\n\n{"Wait time": "-1234.25", "arm": "bold", "x": 1}',
    ],
)
def test_it_reads_files_as_people_save_them(file, content):
    assert read(file(content)) == [("Café", 1.5), ("bold", -1234.25)]


@pytest.mark.parametrize(
    ("cells", "options", "first"),
    [
        (["1.234", "7", "2,5"], {}, 1234),
        (["1.234", "7", "2.5"], {}, 1.234),
        (["1,234", "0.125"], {}, 1234),
        (["1,234"], {}, 1.234),
        (["1.234"], {"decimal": ","}, 1234),
        (["1.234"], {"decimal": "."}, 1.234),
    ],
)
def test_a_later_number_or_the_caller_settles_the_decimal_mark(file, cells, options, first):
    path = file("arm;wait_time\n" + "".join(f"a;{cell}\n" for cell in cells))
    assert read(path, **options)[0] == ("a", first)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("arm,wait_time\n", "no rows below its header"),
        ("Title\narm,wait\na,1", "no column 'wait_time', only 'arm', 'wait'"),
        ("arm,Wait time,WAIT_TIME\na,1,2", "row 1: columns 2 and 3 are each named"),
        (PLAIN + "\na,n/a", "row 5, column 'wait_time': 'n/a' is not a number"),
        (PLAIN + "a,10²", "is not a number"),
        (PLAIN + "a,1e999", "row 4, column 'wait_time': '1e999' is not a finite"),
        (PLAIN + "a", "row 4, column 'wait_time': it is empty"),
        (PLAIN + "a,1,5", "row 4: it has more cells"),
        (PLAIN + 'a,"1\nb,2', "row 4: check its quotes"),
        (PLAIN + 'a,"2,5"', "does not have the column's decimal '.'"),
        (PLAIN + "Total,5", "row 4: 'Total' looks like a row of totals"),
        ("arm;wait_time\na;1.234", "'1.234' could be 1.234 or 1234"),
        ('arm,wait_time\na,"1,234"', "give --decimal"),
        ("arm,wait_time\nПривет,1".encode("cp1251"), "save it as UTF-8"),
        (PLAIN.encode() + "thé,1".encode("cp1252"), "save it as UTF-8"),
        (b"PK\x03\x04...", "a workbook"),
        ('[\n{"arm": "a"}\n]', "row 1: each line must be one whole JSON object"),
        ('{"arm": "a", "wait": 1}', "no line has the key 'wait_time'"),
        ('{"arm": "a", "wait_time": NaN}', "not a finite number"),
        ('{"arm": "a", "wait_time": 1%s}' % ("0" * 400), "not a finite number"),
    ],
)
def test_it_says_where_and_why_it_stops(file, content, message):
    with pytest.raises(TableError) as caught:
        read(file(content))
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


def test_what_is_no_file_is_named(tmp_path):
    for path, message in [(tmp_path, "a folder"), (tmp_path / "gone.csv", "no such file")]:
        with pytest.raises(TableError, match=message):
            read(path)


def test_a_value_keeps_its_kind(file):
    (row,) = read_rows(file("a;b;c;d;e\n2,5;DE;;TRUE;01067"), "abcde")
    assert [row.value(column) for column in "abcde"] == [2.5, "DE", None, True, "01067"]
    (row,) = read_rows(file('{"a": "2", "b": {"c": [1]}}'), "ab")
    assert [row.value(column) for column in "ab"] == ["2", {"c": [1]}]


def test_it_shows_progress_and_holds_no_rows(file):
    path = file("arm,wait_time\n" + f"{'a' * 200},1\n" * 10_000)
    size, seen = path.stat().st_size, []
    tracemalloc.start()
    count = sum(1 for _ in read_rows(path, ["arm"], progress=lambda *each: seen.append(each)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 10_000
    assert peak < size / 4
    assert seen[0] < seen[1] < seen[-1] == (size, size)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    rows=st.lists(
        st.tuples(st.text('aé ,;"\n', max_size=6).map("<{}>".format), st.floats(-1e15, 1e15)),
        min_size=1,
    ),
    style=st.sampled_from([",.", "\t.", ";,"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_a_spreadsheet_writes_is_read_back(tmp_path_factory, rows, style, encoding):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    separator, mark = style
    with path.open("w", encoding=encoding, newline="") as file:
        cells = [(arm, repr(number).replace(".", mark)) for arm, number in rows]
        csv.writer(file, delimiter=separator).writerows([("arm", "wait_time"), *cells])
    assert read(path) == rows
