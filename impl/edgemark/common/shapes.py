"""Checking JSON that programs wrote. Files that people write have schemas, which say what is wrong."""

from typing import Any


def as_list(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


def has_shape(value: Any, shape: Any) -> bool:
    """A shape is a type, a test, a list of the one shape of all items, or a dict of shapes.

    In a dict, a key that ends in ? may be missing, and * stands for every key.
    """
    if isinstance(shape, list):
        return isinstance(value, list) and all(has_shape(item, shape[0]) for item in value)
    if not isinstance(shape, dict):
        return isinstance(value, shape) if isinstance(shape, type) else bool(shape(value))
    if not isinstance(value, dict):
        return False
    if "*" in shape:
        return has_shape(list(value.values()), [shape["*"]])
    return all(
        has_shape(value[name], inner) if (name := key.removesuffix("?")) in value else name != key
        for key, inner in shape.items()
    )
