"""Prints each change to the Python package that would break a program: python_api.py RELEASED CURRENT

Each folder holds the sources and stubs of `tok`. .ci/python checks that the stubs are true to the compiled module.
"""

import ast
import sys
from collections.abc import Iterator
from typing import Any

import griffe


def public(module: Any) -> Iterator[tuple[str, Any]]:
    """Each public function, class and member of a class, by the path that programs use."""
    for name, member in module.members.items():
        if not member.is_alias and member.is_module:
            if not name.startswith("_"):
                yield from public(member)
        elif member.is_public if getattr(module, "exports", None) is None else name in module.exports:
            yield member.path, member
            if member.is_class:
                yield from public(member)


def types(annotation: Any, module: Any) -> set[str]:
    """The alternatives of a union, through the module's private aliases. Each literal value is one."""
    node = ast.parse(str(annotation), mode="eval").body
    if isinstance(node, ast.BinOp):
        return types(ast.unparse(node.left), module) | types(ast.unparse(node.right), module)
    if isinstance(node, ast.Name) and node.id.startswith("_") and module[node.id].is_attribute:
        return types(module[node.id].value, module)
    if isinstance(node, ast.Subscript) and ast.unparse(node.value) == "Literal":
        return {repr(it.value) for it in ast.walk(node.slice) if isinstance(it, ast.Constant)}
    return {ast.unparse(node)}


def changed_types(released: Any, current: Any) -> Iterator[str]:
    """griffe compares no types. An argument may take more of them, and a result may have fewer."""
    now = dict(public(current))
    for path, old in public(released):
        new = now.get(path)
        if new is None or new.kind != old.kind:
            yield f"{path} is gone"
        elif old.is_function:
            for it in old.parameters:
                if it.name in new.parameters:
                    taken = types(new.parameters[it.name].annotation, new.module)
                    for lost in sorted(types(it.annotation, old.module) - taken):
                        yield f"{path}: {it.name} no longer takes {lost}"
            for more in sorted(types(new.returns, new.module) - types(old.returns, old.module)):
                yield f"{path} may now return {more}"
        elif old.is_attribute:
            for more in sorted(types(new.annotation, new.module) - types(old.annotation, old.module)):
                yield f"{path} may now be {more}"


def main() -> None:
    released, current = (griffe.load("tok", search_paths=[it], allow_inspection=False) for it in sys.argv[1:])
    for breakage in griffe.find_breaking_changes(released, current):
        print(f"{breakage.obj.path}: {breakage.kind.value}: {breakage.old_value or breakage.new_value}")
    for line in changed_types(released, current):
        print(line)


if __name__ == "__main__":
    main()
