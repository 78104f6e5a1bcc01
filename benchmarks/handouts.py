"""Whole-process time of `symlik derive` in each format, as a multiple of `python -c "import sympy"`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 7
SUMMARY = ["--summary", "n=20, xbar=3.2"]
JOBS = {
    "--help": ["--help"],
    "poisson, terminal": ["derive", "poisson"],
    "poisson, --json": ["derive", "poisson", "--json"],
    **{f"poisson, {suffix}": ["derive", "poisson", "-o", f"x{suffix}"] for suffix in (".tex", ".pdf", ".html", ".md")},
    "weibull, .pdf": ["derive", "weibull", "-o", "x.pdf"],
    "poisson with data, .tex": ["derive", "poisson", *SUMMARY, "-o", "x.tex"],
    "poisson with data, .pdf": ["derive", "poisson", *SUMMARY, "-o", "x.pdf"],
    "poisson with data and all sections, .pdf": ["derive", "poisson", *SUMMARY, "--sections", "all", "-o", "x.pdf"],
}


def seconds(arguments: list[str], folder: Path) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    commands = {"import sympy": ["-c", "import sympy"]} | {name: ["-m", "symlik", *job] for name, job in JOBS.items()}
    with tempfile.TemporaryDirectory() as folder:
        # Interleaved, so that a busy moment slows every job alike.
        rounds = [{name: seconds(job, Path(folder)) for name, job in commands.items()} for _ in range(ROUNDS)]
    best = {name: min(times[name] for times in rounds) for name in commands}
    for name, taken in best.items():
        print(f"{name:42} {taken:6.3f} s  {taken / best['import sympy']:5.2f}x")


if __name__ == "__main__":
    main()
