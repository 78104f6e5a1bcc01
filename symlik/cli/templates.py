"""symlik templates: a copy of the built-in templates to start from."""

from importlib import resources
from pathlib import Path

import click

from symlik.errors import SymlikError
from symlik.textfiles import write_atomically


@click.command("templates")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Copy the templates into FOLDER, to reword or restyle handouts.

    Keep the ones you change, and pass --templates FOLDER. Files that are already there are left alone.
    """
    source = Path(str(resources.files("symlik.templates")))
    targets = {path: folder / path.relative_to(source) for path in sorted(source.rglob("*.j2"))}
    missing = {path: target for path, target in targets.items() if not target.exists()}
    for path, target in missing.items():
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            cause = f"Cannot make {target.parent}: {error.strerror}."
            raise SymlikError(cause, "Choose another folder.", "unwritable_file") from error
        write_atomically(target, path.read_bytes())
    kept = f", and kept the {len(targets) - len(missing)} already there" if len(missing) < len(targets) else ""
    click.echo(f"Copied {len(missing)} templates to {folder}{kept}.", err=True)
