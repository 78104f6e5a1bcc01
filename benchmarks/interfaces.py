"""Each feature through each interface, at the usual size and at ten times that.

    python benchmarks/interfaces.py [commands] [python] [scale]

commands: whole processes, best of several, as multiples of `python -c "import sympy"`.
python:   the first call in a fresh process, imports included, then the same call on a model not yet seen, then again.
scale:    time and peak memory of one process, for a job and for the same job ten times as large.
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

ROUNDS = 5
SUMMARY = "--summary n=20,xbar=3.2"
COMMANDS = [
    "--help",
    *(f"derive poisson -o x.{suffix}" for suffix in ("tex", "pdf", "html", "md")),
    "derive weibull -o x.pdf",
    *(f"derive poisson {SUMMARY} -o x.{suffix}" for suffix in ("tex", "pdf")),
    "derive gamma --data data.csv --sections all -o x.pdf",
    "check poisson script.txt",
    "fit gamma data.csv",
    "fit cauchy data.csv",
    "export weibull -o x.py",
]
CALLS = {
    "derive": "symlik.derive(model).to_dict()",
    "handout .tex": "symlik.handout(model, 'x.tex')",
    "handout .pdf": "symlik.handout(model, 'x.pdf')",
    "handout .html": "symlik.handout(model, 'x.html')",
    "check": "symlik.check(model, 'T(x) = sum(x_i)')",
    "fit": "symlik.fit(model, data)",
    "fit and intervals": "[symlik.fit(model, data).interval(p) for p in symlik.load(model).parameters]",
    "lambdify and score": "symlik.lambdify(model).likelihood(data).score([1.5, 2.0])",
    "export": "symlik.export(model)",
}
THREE_CALLS = """
import time, symlik
data = [0.3 + (7 * k % 31) / 9 for k in range(100)]
for model in ("inverse-gamma", "log-logistic", "log-logistic"):
    start = time.perf_counter()
    {call}
    print(time.perf_counter() - start)
"""
SCALED = {
    ("regression handout, parameters", 2): """
terms = "".join(f" - b{j}*x{j}" for j in range(1, size))
reals = lambda letter: {f"{letter}{j}": "R" for j in range(1, size)}
density = f"exp(-(y{terms})**2/(2*v))/sqrt(2*pi*v)"
model = symlik.Model(density, "y", support="R", parameters=reals("b") | {"v": "v > 0"}, covariates=reals("x"))
symlik.handout(model, "x.pdf")""",
    ("table handout, cells", 5): """
table = {k: f"(1 + t*({2 * k - size + 1})/{size})/{size}" for k in range(size)}
symlik.handout(symlik.Model(table, parameters={"t": "(-1, 1)"}), "x.pdf")""",
    ("check, lines", 200): """
symlik.check("poisson", "\\n".join(f"l'(theta) = {k}*(sum(x_i)/theta - n)/{k + k % 2}" for k in range(1, size + 1)))""",
    ("Weibull fit and interval, rows", 10**6): """
import numpy
symlik.fit("weibull", numpy.random.default_rng(1).weibull(1.5, size)).interval("k")""",
}


def run(folder, *arguments):
    """Seconds, peak megabytes and output of one Python process."""
    start = time.perf_counter()
    with Popen([sys.executable, *arguments], cwd=folder, stdout=PIPE, stderr=DEVNULL, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, output


def commands(folder):
    Path(folder, "script.txt").write_text("l'(theta) = sum(x_i)/theta - n\ntheta_hat = xbar\n")
    Path(folder, "data.csv").write_text("x\n" + "\n".join(f"{0.3 + (7 * k % 31) ** 2 / 90:.3f}" for k in range(100)))
    jobs = {"import sympy": ["-c", "import sympy"]} | {text: ["-m", "symlik", *text.split()] for text in COMMANDS}
    rounds = [{name: run(folder, *job)[0] for name, job in jobs.items()} for _ in range(ROUNDS)]
    best = {name: min(times[name] for times in rounds) for name in jobs}
    for name, seconds in best.items():
        print(f"{name:56} {seconds:6.2f} s {seconds / best['import sympy']:5.1f}x")


def python(folder):
    print(f"{'milliseconds':24} {'first':>8} {'new model':>10} {'again':>8}")
    for name, call in CALLS.items():
        first, new, again = (1000 * float(t) for t in run(folder, "-c", THREE_CALLS.format(call=call))[2].split())
        print(f"{name:24} {first:8.0f} {new:10.1f} {again:8.1f}")


def scale(folder):
    for (name, size), job in SCALED.items():
        for rows in (size, 10 * size):
            seconds, megabytes, _ = run(folder, "-c", f"import symlik\nsize = {rows}{job}")
            print(f"{name:36} {rows:10,} {seconds:6.1f} s {megabytes:6.0f} MB")


if __name__ == "__main__":
    # A user's installation has its bytecode cached.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sections = {section.__name__: section for section in (commands, python, scale)}
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in sys.argv[1:] or sections:
            sections[chosen](scratch)
