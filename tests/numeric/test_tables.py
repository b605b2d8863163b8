import numpy as np
import openpyxl
import pytest

from derive.errors import InputError
from numeric.tables import read_table

CLEAN = [[1234.5, 79], [-1.8, 5400], [3.333, 74]]


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        table = read_table(tmp_path / name, **options)
        return table.numeric_names, table.numbers(table.numeric_names).tolist()

    return read


@pytest.mark.parametrize(
    "content",
    [
        "x,y\n1234.5,79\n-1.8,5400\n3.333,74",
        "\ufeffx,y\r\n1234.5,79\r\n-1.8,5400\r\n3.333,74\r\n",
        "x, y\r1234.5, 79\r-1.8, 5400\r3.333, 74\r",
        "x;y\n1234,5;79\n-1,8;5400\n3,333;74\n",
        "sep=;\nx;y\n1.234,5;79\n-1,8;5.400\n3,333;74\n",
        "x\ty\n1\u202f234,5\t79\n−1,8\t5 400\n3,333\t74\n",
        "x|y\n1'234.5|79\n-1.8|5'400\n3.333|74\n",
        'x,y\n"1,234.5",79\n(1.8),"5,400"\n3.333,$74\n',
        'x,y\n"1234,5",79\n"-1,8",5400\n"3,333",74\n',
        "# x y\n 1.2345e3    79\n   -1.8  5400\n# a remark\n  3.333    74\n",
        "x y\n1234,5 79\n-1,8 5400\n3,333 74\n",
        "Eruptions, 1990\nSource: survey\n\nx,y\n1234.5,79\n\n-1.8,5400\n,\n3.333,74\n\n\nEnd of data\n",
        "Eruptions,,\n,,\nx,y,\n(min),(min),\n1234.5,79,\n-1.8,5400,\n3.333,74,\n",
        '"","x","y"\n"1",1234.5,79\n"2",-1.8,5400\n"3",3.333,74\n',
        '"x" "y"\n"1" 1234.5 79\n"2" -1.8 5400\n"3" 3.333 74\n',
        '"x","y"\n"Fiat 128",1234.5,79\n"Volvo",-1.8,5400\n"Lotus",3.333,74\n',
        ",x,y\n0,1234.5,79\n1,-1.8,5400\n7,3.333,74\n",
        'who,x,y\n"Ann\nB., ""A""",1234.5,79\n5" tall,-1.8,5400\n#3,3.333,74\nTotal,1236.033,5553\n',
        "x,y\n1234.5,79\nx,y\n-1.8,5400\n3.333,74\n",
        "Größe;x;y\nä;1234,5;79\nö;-1,8;5400\nü;3,333;74\n".encode("cp1252"),
    ],
)
def test_a_saved_table_reads_as_the_clean_one(read, content):
    assert read(content) == (("x", "y"), CLEAN)


@pytest.mark.parametrize(
    ("content", "names", "values"),
    [
        ("1234.5,79\n-1.8,5400\n3.333,74\n", ("1", "2"), CLEAN),
        ("My data\n1234,5;79\n-1,8;5400\n3,333;74\n", ("1", "2"), CLEAN),
        ("My data\nx\n3,6\n2\n1,25\n", ("x",), [[3.6], [2], [1.25]]),
        ("x\n3,6\n1,25\n", ("x",), [[3.6], [1.25]]),
        ("3,05\n1,25\n", ("1",), [[3.05], [1.25]]),
        ("x\n1 200\n3 400\n", ("x",), [[1200], [3400]]),
        ("a,b\n3,6\n1,25\n", ("a", "b"), [[3, 6], [1, 25]]),
        ("3,60\n1,5\n", ("1", "2"), [[3, 60], [1, 5]]),
        ("0,1\n1,1\n", ("1", "2"), [[0, 1], [1, 1]]),
        ("100,200,300\n400,500,600\n", ("1", "2", "3"), [[100, 200, 300], [400, 500, 600]]),
        (",0,1\n0,2.5,3\n1,4,5\n", ("0", "1"), [[2.5, 3], [4, 5]]),
        ('"x"\n"1" 2.5\n"2" 4\n', ("x",), [[2.5], [4]]),
        ("x,x\nTRUE,5%\nFALSE,50%\n", ("x", "x (2)"), [[1, 0.05], [0, 0.5]]),
        ("7\n", ("1",), [[7]]),
    ],
)
def test_headers_and_single_columns(read, content, names, values):
    assert read(content) == (names, values)


@pytest.mark.parametrize(
    ("content", "cause", "options", "values"),
    [
        ("3,6\n1,25\n", "one number or two", {"separator": "comma"}, [[3, 6], [1, 25]]),
        ("3,6\n1,25\n", "--separator none", {"separator": "none"}, [[3.6], [1.25]]),
        ("x;y\n1.234;5\n", "1.234 could be whole", {"decimal": ","}, [[1234, 5]]),
        ('x,y\n"1,234",5\n', "--decimal", {"decimal": ","}, [[1.234, 5]]),
        ("0,1,2\n4,0,1\n", "--header or --no-header", {"header": True}, [[4, 0, 1]]),
        ("0,1,2\n4,0,1\n", "names of the columns", {"header": False}, [[0, 1, 2], [4, 0, 1]]),
        ("x,2020\n1.5,2\n3,4\n", "say --header", {"header": True}, [[1.5, 2], [3, 4]]),
    ],
)
def test_an_ambiguous_file_names_the_cause_and_an_option_settles_it(read, content, cause, options, values):
    with pytest.raises(InputError, match=cause):
        read(content)
    assert read(content, **options)[1] == values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\nx,y\n1.5,2\n\n3,\n", "row 6, column y is empty"),
        ("x,y\n,2\n3,4\n5,6\n", "row 2, column x is empty"),
        ("x,y\n1,\n2,\n", "row 2, column y is empty"),
        ('x\n1\n""\n2\n', "row 3, column x is empty"),
        ("who,x\na,1\nb,2\nc,\n", "row 4, column x is empty"),
        ("x,y\n1.5,2\nNA,NA\n3,4\n", "row 3, column x: 'NA' is not a number"),
        ("NA,NA\n1.5,2\n3,4\n", "row 1, column 1: 'NA'"),
        ("x\nabout 3\n1\n2\n", "row 2, column x: 'about 3'"),
        ("x,y\n1.5,2 kg\n3,4 kg\n", "row 2, column y: '2 kg'"),
        ("x,y\n1.5,1e999\n3,4\n", "row 2, column y"),
        ("x;y\n1,5;2\n2,5;2\n3.25;4\n", "row 4, column x.*\nThe decimal mark"),
        ("x;y\n1,5;2\n2,5;2\n0.250;4\n", "row 4, column x"),
        ("x,y\n" + "1.5,2\n" * 9000 + "1,5,2\n" + "1.5,2\n" * 99, "row 9002 has 3 cells"),
        ('x,y\n1.5,2\n"3,4\n5,6\n', "row 3 opens a quotation mark"),
        ("x,y\n", "no numbers"),
        ("", "no numbers"),
        ("x\n1\n".encode("utf-16"), "not UTF-8"),
        (None, "No such file"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_fault_is_named_by_its_place(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_only_the_columns_asked_for_must_be_complete(tmp_path):
    (tmp_path / "gaps.csv").write_text("x,y\n1.5,\n2.5,3\n")
    assert read_table(tmp_path / "gaps.csv").numbers(["x"]).tolist() == [[1.5], [2.5]]


@pytest.mark.parametrize("decimal", ".,")
def test_every_digit_survives(read, decimal):
    values = np.random.default_rng(0).normal(size=(5000, 2)) * [1e-9, 1e4]
    text = "\n".join(f"{x!r};{y!r}" for x, y in values.tolist()).replace(".", decimal)
    assert read(text)[1] == values.tolist()


def test_workbooks(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for title in ("first", "second"):
        sheet = book.create_sheet(title)
        for row in [["Eruptions"], [], ["x", "y"], *CLEAN]:
            sheet.append([None, *row])
        book.save(tmp_path / f"{title}.xlsx")
    assert read(None, "first.xlsx") == read(None, "second.xlsx", sheet="second") == (("x", "y"), CLEAN)
    with pytest.raises(InputError, match="--sheet: 'first', 'second'"):
        read(None, "second.xlsx")
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read("x\n1\n", "text.xlsx")
