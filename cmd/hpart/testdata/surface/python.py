"""Lists the API of the Python package in a folder, without importing it."""

import ast
import sys
from pathlib import Path


def is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")


def list_function(name: str, function: ast.FunctionDef) -> None:
    print(name)
    args = function.args
    positional = args.posonlyargs + args.args
    for i, arg in enumerate(positional):
        print(f"{name} takes {'an argument' if arg in args.posonlyargs else arg.arg} at {i}")
    for arg in args.kwonlyargs:
        print(f"{name} takes {arg.arg} by name")
    if args.vararg:
        print(f"{name} takes any number from {len(positional)}")
    # A parameter that gains a default breaks no caller, so each count that is enough has its line.
    for enough in range(len(positional) - len(args.defaults), len(positional) + 1):
        print(f"{name} requires {enough} and {args.kw_defaults.count(None)} by name")


def list_class(c: ast.ClassDef) -> None:
    print(c.name)
    for base in c.bases:
        print(f"{c.name} is a {ast.unparse(base)}")
    for i, field in enumerate(node for node in c.body if isinstance(node, ast.AnnAssign)):
        if is_public(field.target.id):
            print(f"{c.name}.{field.target.id} is field {i}")
    for node in c.body:
        if isinstance(node, ast.FunctionDef) and is_public(node.name):
            list_function(f"{c.name}.{node.name}", node)
    for node in ast.walk(c):
        assigned = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if assigned and ast.unparse(node.value) == "self" and is_public(node.attr):
            print(f"{c.name}.{node.attr}")


nodes = [node for path in Path(sys.argv[1]).glob("*.py") for node in ast.parse(path.read_bytes()).body]
(exported,) = (ast.literal_eval(node.value) for node in nodes if ast.unparse(node).startswith("__all__ ="))
print(*exported, sep="\n")
for node in nodes:
    if isinstance(node, ast.ClassDef) and node.name in exported:
        list_class(node)
    elif isinstance(node, ast.FunctionDef) and node.name in exported:
        list_function(node.name, node)
