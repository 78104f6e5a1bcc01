import runpy
from pathlib import Path

import nbformat
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_handout_script_reproduces_the_four_lecture_examples(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / "handout.py"))
    assert capsys.readouterr().out.splitlines() == [
        "Bernoulli: 0.0357143, SE 0.0175354, Wald (0.0013456, 0.0700830)",
        "Binomial: x/m, variance theta*(1 - theta)/m",
        "Poisson: Sum(x[i], (i, 1, n))/n, information 1/theta",
        "Normal: information Matrix([[sigma**(-2), 0], [0, 2/sigma**2]])",
    ]
    assert len(list(tmp_path.iterdir())) == 6


def test_each_result_in_the_notebook_displays_itself(tmp_path):
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output]
    typeset = [bundle["text/markdown"] for bundle in shown if "text/markdown" in bundle]
    assert len(typeset) == 4
    assert all(r"\theta" in markdown for markdown in typeset)
    assert sum("image/png" in bundle for bundle in shown) == 2
