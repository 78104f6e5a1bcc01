import html
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

import symlik
from symlik.cli import main

HOSTILE = r'50% & $x_1\input{a} #eval("1") <script>b</script> *c* {{ 7*7 }} `d` [e](f)'
WAITS = [3, 5, 7, 18, 43, 85, 91, 98, 100, 130, 230, 487]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def hostile(path):
    model = symlik.Model("theta*exp(-theta*x)", support="(0, oo)", name=HOSTILE)
    return symlik.handout([model, "poisson"], path, title=HOSTILE, author=HOSTILE, course="é θ ±")


def test_names_stay_text_in_a_pdf(tmp_path, pdf_text):
    assert "".join(pdf_text(hostile(tmp_path / "a.pdf")).split()).count("".join(HOSTILE.split())) >= 3


def test_names_stay_text_in_tex(tmp_path, pdflatex, pdf_text):
    assert pdflatex(hostile(tmp_path / "a.tex")) == []
    assert r"50%&$x_1\input{a}#eval" in "".join(pdf_text(tmp_path / "a.pdf").split())


def test_names_stay_text_in_html_and_markdown(tmp_path):
    page, markdown = (hostile(tmp_path / name).read_text() for name in ("a.html", "a.md"))
    assert html.escape(HOSTILE) in page
    assert "<script" not in page + markdown
    assert r"\$x\_1\\input{a}" in markdown


def test_html_fits_a_phone_and_fetches_nothing(tmp_path, chromium):
    page = symlik.handout("gamma", tmp_path / "gamma.html", data=WAITS)
    assert not re.search(r"""(?:src|href)=["'](?!data:|#)""", page.read_text())
    phone = tmp_path / "phone.html"
    phone.write_text(
        """<iframe src="gamma.html" width="360" height="640"></iframe><pre></pre><script>
        onload = () => {
          const page = frames[0].document, formulas = [...page.querySelectorAll("svg.formula")];
          document.querySelector("pre").textContent = JSON.stringify({
            overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
            formulas: formulas.length,
            blank: formulas.filter(svg => !svg.getBBox().width || !svg.getAttribute("aria-label")).length,
            figures: [...page.images].filter(image => image.naturalWidth).length});
        }</script>"""
    )
    seen = json.loads(re.search(r"<pre>(.*?)</pre>", chromium(phone))[1])
    assert seen.pop("formulas") > 40
    assert seen == {"overflow": 0, "blank": 0, "figures": 2}


def test_the_default_poisson_handout_is_two_pages(tmp_path, pdf_text, pdflatex):
    assert pdf_text(symlik.handout("poisson", tmp_path / "p.pdf")).count("\f") == 2
    assert pdflatex(symlik.handout("poisson", tmp_path / "p.tex")) == []
    assert pdf_text(tmp_path / "p.pdf").count("\f") == 2


@pytest.mark.parametrize(("paper", "width"), [("a4", "595"), ("Letter", "612")])
def test_paper(tmp_path, pdf_text, paper, width):
    assert f'<page width="{width}' in pdf_text(symlik.handout("poisson", tmp_path / "p.pdf", paper=paper), "-bbox")


def test_a_sheet_asks_what_its_solutions_answer(tmp_path):
    sheet = symlik.handout("poisson", tmp_path / "sheet.md", exercises=True).read_text()
    solutions = (tmp_path / "sheet-solutions.md").read_text()
    questions = re.findall(r"^\*\*\d+\.\*\* .*", sheet, re.MULTILINE)
    assert len(questions) >= 6
    assert questions == re.findall(r"^\*\*\d+\.\*\* .*", solutions, re.MULTILINE)
    assert r"\bar{x}" in solutions
    assert r"\bar{x}" not in sheet


def test_a_wide_table_stays_on_the_page(tmp_path, pdflatex, in_margins):
    cells = ["p*(2 - p - 2*q - 2*r)", "q*(2 - q - 2*p - 2*r)", "r*(2 - r - 2*p - 2*q)", "2*p*q", "2*p*r", "2*q*r"]
    model = symlik.Model(dict(enumerate([*cells, "(1 - p - q - r)**2"])), parameters=dict.fromkeys("pqr", "(0, 1)"))
    assert pdflatex(symlik.handout(model, tmp_path / "a.tex")) == []
    assert in_margins(symlik.handout(model, tmp_path / "b.pdf")) == []


def test_several_models_have_contents(tmp_path, pdf_text):
    first_page = pdf_text(symlik.handout(["poisson", "bernoulli"], tmp_path / "two.pdf")).split("\f")[0]
    assert re.search("Contents.*Poisson.*Bernoulli", first_page, re.DOTALL)


def test_a_folder_overrides_one_template_and_one_reason(tmp_path):
    (tmp_path / "steps").mkdir()
    (tmp_path / "reasons").mkdir()
    (tmp_path / "steps/worked_errors.j2").write_bytes("# Précision\r\nWith $z = {{ step.z }}$.\r\n".encode("utf-8-sig"))
    (tmp_path / "reasons/ours.j2").write_text("handout_title: All about {{ operands[1] }}\n")
    shown = run("derive", "poisson", "--summary", "n=10, xbar=2", "--templates", tmp_path).output
    assert shown.startswith("All about Poisson")
    assert re.search(r"\d\. Précision\n\nWith z = 1.95996\.", shown)


@pytest.mark.parametrize(
    ("wording", "complaint"),
    [
        ("a\n{{ step.nope }}", "line 2"),
        ("{% if %}", "line 1"),
        (r"$\nope$", r"unknown command \nope"),
        ("$(x$", "unfinished"),
    ],
)
def test_a_faulty_template_is_named(tmp_path, wording, complaint):
    (tmp_path / "steps").mkdir()
    (tmp_path / "steps/worked_errors.j2").write_text(wording)
    result = run("derive", "poisson", "--summary", "n=10, xbar=2", "--templates", tmp_path)
    assert result.exit_code == 2
    assert complaint in result.stderr


def test_copied_templates_work_and_are_never_overwritten(tmp_path):
    run("templates", tmp_path)
    assert run("derive", "poisson", "--templates", tmp_path).output == run("derive", "poisson").output
    (tmp_path / "formats/txt.j2").write_text("mine")
    assert run("templates", tmp_path).exit_code == 0
    assert (tmp_path / "formats/txt.j2").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["-o", "notes.docx"], "which format"),
        (["--sections", "bais"], "Did you mean bias?"),
        (["--sections", "tests"], "null hypothesis"),
        (["--column", "mm"], "no data"),
        (["--templates", "nowhere"], "does not exist"),
        (["--summary", "n=10, xbar=2", "--n", "5"], "n = 5"),
        (["--summary", "n=10, xbar=2", "--level", "95"], "0.95"),
    ],
)
def test_a_mistake_is_explained(arguments, complaint):
    result = run("derive", "poisson", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert complaint in result.stderr


def test_the_output_never_replaces_the_data(tmp_path):
    data = tmp_path / "counts.txt"
    data.write_text("1\n2\n4\n")
    assert run("derive", "poisson", "--data", data, "-o", data).exit_code == 2
    assert data.read_text() == "1\n2\n4\n"


def test_json_holds_the_formulas_and_the_fit():
    result = json.loads(run("derive", "poisson", "--summary", "n=10, xbar=2", "--json").stdout)
    assert list(result["mle"].values()) == ["xbar"]
    assert list(result["fit"]["estimate"].values()) == [2]


def test_threads_write_the_same_bytes(tmp_path):
    def write(number):
        return symlik.handout("exponential", tmp_path / f"{number}.pdf", data=WAITS).read_bytes()

    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(write, range(3)))) == 1


def test_any_hash_seed_writes_the_same_bytes(tmp_path):
    program = f"import symlik, sys; symlik.handout('gamma', sys.argv[1], data={WAITS}, sections='bias, moments')"
    for seed in "12":
        command = [sys.executable, "-c", program, tmp_path / f"{seed}.tex"]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
    assert (tmp_path / "1.tex").read_bytes() == (tmp_path / "2.tex").read_bytes()


def test_a_handout_without_data_loads_no_numeric_library(tmp_path):
    program = "import symlik, sys; symlik.handout('poisson', sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program, tmp_path / "p.tex"], text=True).split()
    assert not {"numpy", "scipy", "matplotlib", "typst", "rich"} & set(loaded)
