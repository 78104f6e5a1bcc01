"""`symlik models`."""

import json

import click


@click.command("models")
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """List the named families, or print one as a model file to start from."""
    from symlik.model import catalogue
    from symlik.model.files import load

    if name is None:
        width = max(map(len, catalogue.entries()))
        for key, entry in catalogue.entries().items():
            click.echo(f"{key:{width}}  {entry['name']}")
        return
    if catalogue.key_of(name) not in catalogue.entries():
        click.echo(load(name))
        return
    for key, value in catalogue.entries()[catalogue.key_of(name)].items():
        cells = isinstance(value, dict) and ", ".join(f'{cell} = "{text}"' for cell, text in value.items())
        click.echo(f"{key} = {{ {cells} }}" if cells else f"{key} = {json.dumps(value, ensure_ascii=False)}")
