"""`symlik export`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from symlik.cli.options import model_options

if TYPE_CHECKING:
    from symlik.model.model import Model


@click.command("export")
@model_options
@click.option("-o", "--output", type=click.Path(path_type=Path), help="The file to write.  [default: standard output]")
def command(model: "Model", output: Path | None) -> None:
    """Write MODEL's likelihood functions as a module for NumPy and SciPy."""
    from symlik.api.fitting import export

    source = export(model, output)
    if output is None:
        click.echo(source, nl=False)
    else:
        click.echo(f"Wrote {output}", err=True)
