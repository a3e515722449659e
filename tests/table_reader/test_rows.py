import csv
import gzip
import io
import tracemalloc
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from longarm_table_reader import File, TableError
from longarm_table_reader.summary_rows import without_sums
from longarm_table_reader.totals import MOST_TRIALS, TrialTotals

PLAIN = "arm,wait_time\nCafé,1.5\nbold,-1234.25\n"
WIDE = b"ab," * 1_300_000 + b"\n"


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "log.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def workbook(*sheets, stray=None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    if stray:
        sheet[stray] = "x"
    book.save(content)
    return content.getvalue()


def parquet_of(**columns):
    parquet.write_table(pa.table(columns), content := io.BytesIO())
    return content.getvalue()


SHEET = [["Report"], [], ["Arm", "Wait time"], ["Café", 1.5], [], ["bold", "-1,234.25"]]


def read(path, **options):
    rows = File(path, **options).rows(["arm", "wait_time"])
    return [(row.text("arm"), row.number("wait_time")) for row in rows]


@pytest.mark.parametrize(
    "content",
    [
        *(PLAIN.encode(each) for each in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
        *(PLAIN.replace("\n", end) for end in ("\r\n", "\r", ",\n,,\n \n")),
        *(PLAIN.replace(",", separator) for separator in (";", "\t", "|", " , ")),
        PLAIN.replace("é", "e\u0301"),
        pytest.param(gzip.compress(PLAIN.encode("cp1252")), id="gzip"),
        pytest.param(workbook([["Notes"]], SHEET), id="workbook"),
        pytest.param(parquet_of(arm=["Café", "bold"], WaitTime=[1.5, -1234.25]), id="parquet"),
        'arm,wait_time\nCafé,$1.50\nbold,"-$1,234.25"',
        'arm,wait_time\nCafé,US$ 1.50\nbold,"(US$ 1,234.25)"',
        "arm;wait_time\nCafé;1,50 €\nbold;-1.234,25\u00a0€",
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
        pytest.param(
            PLAIN.encode() + (b"a" * 5000 + b",1\n") * 1000 + "thé,1".encode("cp1252"),
            "save it as UTF-8",
            id="two encodings",
        ),
        (PLAIN + "Total: Campaigns,5\nTotal: Account,9", "row 4: 'Total: Campaigns' looks like"),
        pytest.param(gzip.compress(WIDE * 5), "row 1: a row may have at most 20,000", id="wide"),
        pytest.param(PLAIN.encode() + b"a,1\n" * 60 + WIDE, "row 64: a row may have", id="wider"),
        *(
            pytest.param(workbook(SHEET, stray=cell), "may span at most 20,000,000 cells", id=cell)
            for cell in ("XFD1048576", "ZZ100000")
        ),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-9], "damaged or cut short"),
        (b"PAR1...", "cannot be read as Parquet"),
        ("arm,wait_time\na,$1\nb,€2", "'€2' is not in the column's currency, $"),
        (PLAIN + "a,1$5", "is not a number"),
        (b"PK\x03\x04...", "a workbook"),
        pytest.param(workbook(SHEET, SHEET), "all have these columns", id="two sheets"),
        pytest.param(workbook([*SHEET, ["a", "x"]]), "row 7, column 'wait_time'", id="a cell"),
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
    (row,) = File(file("a;b;c;d;e\n2,5;DE;;TRUE;01067")).rows("abcde")
    assert [row.value(column) for column in "abcde"] == [2.5, "DE", None, True, "01067"]
    (row,) = File(file('{"a": "2", "b": {"c": [1]}}')).rows("ab")
    assert [row.value(column) for column in "ab"] == ["2", {"c": [1]}]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["3", "n/a", "4.0"], [3, None, 4]),
        (["3", "1.10", "$2"], [3.0, 1.1, 2.0]),
        (["3", "1.10", "beta"], ["3", "1.10", "beta"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["2E5", "7"], ["2E5", "7"]),
        (["2E+05", "7"], [200_000, 7]),
        (["10115", "01067"], ["10115", "01067"]),
        (["$5", "€5"], ["$5", "€5"]),
        (["DE", "NA"], ["DE", "NA"]),
    ],
)
def test_a_column_has_one_type(file, cells, values):
    found = [row.value("x") for row in File(file("\n".join(["x", *cells]))).rows(["x"])]
    assert [(type(one), one) for one in found] == [(type(one), one) for one in values]


def test_parquets_own_types_become_json(file):
    when = pa.array([datetime(2026, 1, 2, tzinfo=UTC)], pa.timestamp("ns", "UTC"))
    columns = {"a": [Decimal("1.5")], "b": when, "c": [{"d": [date(2026, 1, 2)]}], "d": [1e999 * 0]}
    (row,) = File(file(parquet_of(**columns))).rows("abcd")
    values = [1.5, "2026-01-02 00:00:00.000000000Z", {"d": ["2026-01-02"]}, None]
    assert [row.value(column) for column in "abcd"] == values


def test_parquets_ids_and_nested_nanoseconds_are_read_as_they_are(file):
    whole = pa.array([Decimal(10**30 + 1)], pa.decimal128(38, 0))
    nested = pa.struct({"seen": pa.list_(pa.timestamp("ns")), "n": pa.int64()})
    columns = {"a": whole, "b": [2**63 - 1], "c": pa.array([{"seen": [1], "n": 2}], nested)}
    (row,) = File(file(parquet_of(**columns))).rows("abc")
    assert [row.text("a"), row.text("b")] == [str(10**30 + 1), str(2**63 - 1)]
    assert row.value("c") == {"seen": ["1970-01-01 00:00:00.000000001"], "n": 2}


@pytest.mark.parametrize(
    ("rows", "refused"),
    [
        ("a,100,4 b,200,9 合計,300,13", "row 4: '合計'"),
        (",300,13 a,100,4 b,200,9", "row 2: it"),
        ("all,300,13 a,100,4 b,200,9", "row 2: 'all'"),
        ("a,100,4 b,200,9 shown,300,13 account,900,20", "row 4: 'shown'"),
        ("a,100,3.33 b,200,3.33 --,300,6.67", "row 4: '--'"),
        ("a,100,4 b,200,9 c,300,12", None),
        ("a,100,4 b,100,4", None),
        ("a,100,4 b,200,9 a,300,13", None),
        ("a,100,4 b,200,9 known,300,13", None),
    ],
)
def test_a_row_that_sums_the_others_is_refused_whatever_its_label(file, rows, refused):
    columns = ["arm", "n", "clicks"]
    found = File(file("\n".join([",".join(columns), *rows.split()]))).rows(columns)
    checked = without_sums(found, "arm", columns[1:], {"known"})
    if refused:
        with pytest.raises(TableError, match=f"{refused} looks like a row of totals"):
            list(checked)
    else:
        assert len(list(checked)) == len(rows.split())


CELLS = ["", "0", "7", "-3", "007", "1.5", "1.10", "1.1", "2,5", "1.234", "1,234", "n/a", "$4", "x"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(cells=st.lists(st.sampled_from(CELLS), min_size=1, max_size=4), method=st.booleans())
def test_a_batch_reads_what_its_rows_read(tmp_path_factory, cells, method):
    path = tmp_path_factory.getbasetemp() / "batch.csv"
    path.write_text("id;x\n" + "".join(f"a;{cell}\n" for cell in cells))

    def by_row():
        rows = File(path).rows(["x"])
        return [None if r.is_blank("x") else (r.number if method else r.value)("x") for r in rows]

    def by_batch():
        (batch,) = File(path).batches(["x"])
        return (batch.numbers if method else batch.values)("x")

    def outcome(read):
        try:
            return repr(read())
        except TableError as error:
            return str(error)

    assert outcome(by_batch) == outcome(by_row)


@pytest.mark.parametrize(("last", "first"), [("9", 1), ("0.5", 1.0), ("007", "1")])
def test_a_cell_far_down_still_sets_the_columns_type(file, last, first):
    path = file("\n".join(["x", *map(str, range(1, 3000)), last]))
    assert repr(next(File(path).batches(["x"])).values("x")[0]) == repr(first)


def test_it_says_which_encoding_it_took_unless_it_is_told(file):
    path = file(("arm,wait_time\n" + "a,1\n" * 20_000 + "Łódź,1").encode("cp1250"))
    guessing = File(path)
    list(guessing.rows(["arm"]))
    assert "read as Windows-1252" in "".join(guessing.source.notes)
    assert read(path, encoding="cp1250")[-1] == ("Łódź", 1)
    with pytest.raises(TableError, match="no text encoding named 'klingon'"):
        read(path, encoding="klingon")


def test_a_last_row_is_no_total_if_its_label_is_an_arm(file):
    assert read(file(PLAIN + "sum,5"), labels={"sum"})[-1] == ("sum", 5)


def test_too_many_trials_are_scaled_down_at_the_same_rate(file):
    totals = File(file("n,clicks\n" + "9000000,900\n" * 3))
    found = TrialTotals.of(totals, totals.rows(["n", "clicks"]), "n", "clicks")
    outcomes = [one for row in totals.rows(["n", "clicks"]) for one in found.outcomes(row)]
    assert (len(outcomes), sum(outcomes)) == pytest.approx((MOST_TRIALS, 100), abs=1)
    assert "27,000,000 trials were scaled down" in "".join(totals.source.notes)


def test_it_shows_progress_and_holds_no_rows(file):
    path = file("arm,wait_time\n" + f"{'a' * 200},1\n" * 10_000)
    size, seen = path.stat().st_size, []
    opened = File(path, encoding="utf-8", progress=lambda *each: seen.append(each))
    tracemalloc.start()
    count = sum(1 for _ in opened.rows(["arm"]))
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


def test_a_nul_in_a_cell_does_not_stop_the_reader(file):
    assert read(file(PLAIN.replace("bold", "bo\0ld")))[1] == ("bo\0ld", -1234.25)


def test_another_columns_decimal_commas_put_a_point_in_doubt(file):
    rows = File(file(workbook([["paid", "items"], ["0,25", "1.200"]]))).rows(["paid", "items"])
    with pytest.raises(TableError, match=r"'1\.200' could be 1\.2 or 1200"):
        next(rows).number("items")


def test_numbers_that_json_has_as_text_stay_text_with_a_note(file):
    opened = File(file('{"age": "31"}'))
    assert next(opened.batches(["age"])).values("age") == ["31"]
    assert "column 'age' has numbers as text" in "".join(opened.source.notes)
