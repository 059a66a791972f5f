"""Spark repeats none of the local engine, so what it calls there must be public."""

import ast
from pathlib import Path

import phaser

# Those of named tuples, and PySpark's handles on Java.
OTHERS = {"_replace", "_jdf", "_jsc"}


def borrowed_names(file):
    tree = ast.parse(file.read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "super()"):
            yield node.attr


def test_spark_uses_no_private_name_of_another_module():
    files = list(Path(phaser.__file__).with_name("spark").rglob("*.py"))

    used = {name for file in files for name in borrowed_names(file) if name.startswith("_")}

    assert {name for name in used if not name.startswith("__")} == OTHERS
