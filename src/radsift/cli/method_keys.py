"""Each method's `--set` keys, read from the source of its option class: importing that would load numba."""

import ast
from collections.abc import Iterator
from pathlib import Path

_METHODS = Path(__file__).parents[1] / "methods"


def keys_by_method() -> dict[str, tuple[str, ...]]:
    sources = (path.read_text("utf-8") for path in _METHODS.rglob("*.py"))
    statements = [each for source in sources for each in ast.parse(source).body]
    classes = {each.name: each for each in statements if isinstance(each, ast.ClassDef) and each.bases}

    def assigned(name: str) -> Iterator[tuple[str, ast.expr]]:
        """In a class and its bases, the bases first."""
        if found := classes.get(name):
            for base in found.bases:
                yield from assigned(ast.unparse(base))
            yield from _assignments(found.body)

    def keys(method: str) -> tuple[str, ...]:
        options = ast.unparse(dict(assigned(method))["options_type"])
        fields = {name: ast.unparse(value) for name, value in assigned(options)}
        return tuple(
            name for name, value in fields.items() if value.startswith("Field(") and "repr=False" not in value
        )

    places = ast.literal_eval(dict(_assignments(statements))["_METHODS"])
    return {name: keys(place.rpartition(".")[2]) for name, place in places.items()}


def _assignments(statements: list[ast.stmt]) -> Iterator[tuple[str, ast.expr]]:
    for each in statements:
        match each:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            ):
                yield name, value
