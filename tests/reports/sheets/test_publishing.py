import json
import subprocess
from pathlib import Path

import pytest

from reports.render.pdf import compile_pdf

SHEET = r"""title = '{title}'
errata = ['SECRET erratum']
[[problem]]
points = 0.5
statement = '{title}'
solution = 'SECRET words'
[[problem]]
kind = 'information'
tests = {{ A = [[5, 15], [38, 15]] }}
claims = {{ gains = [{gain}] }}
"""
AWKWARD = r"a--b 100% R&D #1 a_b <i> ~x^2 {é} \input{a} ^^5c $5"


def write(title="Homework", gain="0.1307"):
    Path("hw.toml").write_text(SHEET.format(title=title, gain=gain), encoding="utf-8")


def files():
    return {path.name: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def pdf_text(path):
    return subprocess.run(["pdftotext", path, "-"], capture_output=True, encoding="utf-8", check=True).stdout


def test_a_wrong_claim_fails_the_build_and_leaves_earlier_output_whole(run):
    write()
    assert run("sheet", "hw.toml", "--no-pdf").exit_code == 0
    earlier = files()
    write(title="Changed", gain="0.1308")
    result = run("sheet", "hw.toml", "--no-pdf")
    assert result.exit_code == 1 and "reported 0.1308, computed 0.1307" in result.stderr
    assert files() == earlier


def test_the_student_copy_holds_no_solution_whatever_the_template(run):
    write()
    Path("all.tex.j2").write_text(r"\VAR{sheet | pprint}")
    for options in ([], ["--fragment"], ["--template", "all.tex.j2"]):
        result = run("sheet", "hw.toml", "--student", "--no-pdf", "--json", *options)
        assert result.exit_code == 0 and set(files()) == {"hw-student.tex", "hw-student.html"}
        for content in (result.stdout_bytes, *files().values()):
            assert b"SECRET" not in content and b"0.130" not in content
    run("sheet", "hw.toml", "--student", "--key", "--no-pdf")
    assert b"SECRET words" in files()["hw.tex"] and b"0.130690" in files()["hw.html"]


def test_without_tex_the_command_says_how_to_get_the_pdf(run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    for title, engine in (("Homework", "pdflatex"), ("作业", "XeLaTeX")):
        write(title)
        result = run("sheet", "hw.toml", "--json")
        assert result.exit_code == 0 and engine in result.stderr and "Overleaf" in result.stderr
        (sheet,) = json.loads(result.stdout)["sheets"]
        assert sheet["pdf"] is None and title in Path(sheet["html"]).read_text(encoding="utf-8")


@pytest.mark.parametrize("options", [[], ["--no-pdf"], ["--fragment"]])
def test_a_pdf_that_no_longer_matches_is_set_aside_and_never_lost(run, monkeypatch, options):
    monkeypatch.setenv("PATH", "")

    def pdfs_after(title):
        write(title)
        result = run("sheet", "hw.toml", *options)
        return {name: content for name, content in files().items() if name.endswith(".pdf")}, result.stderr

    pdfs_after("First")
    Path("out/hw.pdf").write_text("1")
    assert pdfs_after("First")[0] == {"hw.pdf": b"1"}
    pdfs, said = pdfs_after("Second")
    assert pdfs == {"hw.outdated-1.pdf": b"1"} and "hw.outdated-1.pdf" in said
    Path("out/hw.pdf").write_text("2")
    assert pdfs_after("Third")[0] == {"hw.outdated-1.pdf": b"1", "hw.outdated-2.pdf": b"2"}


@pytest.mark.parametrize("title", [AWKWARD, "机器学习作业 Задание"])
def test_text_comes_out_of_the_pdf_as_it_went_in(run, tex, title):
    write(title)
    assert run("sheet", "hw.toml").exit_code == 0
    assert "".join(pdf_text("out/hw.pdf").split()).count("".join(title.split())) == 2


def test_a_fragment_goes_into_the_exam_class(run, tex):
    write()
    run("sheet", "hw.toml", "--fragment")
    host = r"""\documentclass{exam}\usepackage{amsmath, amssymb, graphicx}
    \begin{document}\input{hw}
    \newcommand{\deriveproblem}[2]{\question \textbf{#1}\hfill #2\par}
    \begin{questions}\input{hw}\end{questions}\end{document}"""
    pdf, log = compile_pdf(host, {"hw.tex": files()["hw.tex"]}, "host")
    assert pdf.startswith(b"%PDF") and "Overfull" not in log


def test_a_template_escapes_what_it_prints_and_its_errors_have_a_line(run):
    write("R&D")
    Path("own.tex.j2").write_text(
        r"\VAR{sheet.title}: \BLOCK{for p in sheet.problems}\VAR{p.points} \BLOCK{endfor}"
    )
    Path("own.html.j2").write_text("{{ sheet.title }}")
    run("sheet", "hw.toml", "--no-pdf", "--template", "own.tex.j2", "--template", "own.html.j2")
    assert files() == {"hw.tex": rb"R\&D: 0.5 0 ", "hw.html": b"R&amp;D"}
    Path("own.html.j2").write_text("\n{{ sheet.titel }}")
    result = run("sheet", "hw.toml", "--no-pdf", "--template", "own.html.j2")
    assert result.exit_code == 2 and "own.html.j2: line 2" in result.stderr


def test_a_template_can_extend_ours(run):
    write()
    Path("own.tex.j2").write_text(
        r'\BLOCK{extends "derive/sheet.tex.j2"}\BLOCK{block heading}Ours: \VAR{sheet.title}\BLOCK{endblock}'
    )
    assert run("sheet", "hw.toml", "--no-pdf", "--template", "own.tex.j2").exit_code == 0
    assert b"Ours: Homework" in files()["hw.tex"] and b"SECRET words" in files()["hw.tex"]


def test_the_summary_gives_an_untitled_part_the_topic_of_its_problem(run):
    Path("hw.toml").write_text(
        "title = 'T'\n[[problem]]\ntitle = 'Trees'\n[[problem.part]]\nsolution = 'So.'"
    )
    run("sheet", "hw.toml", "--no-pdf")
    assert b"1a & Trees &" in files()["hw.tex"]
