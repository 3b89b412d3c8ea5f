"""One command from graphs to a validated benchmark report."""


def __getattr__(name: str) -> str:
    """`__version__`, which is looked up only when asked for, since every rank imports this."""
    if name != "__version__":
        raise AttributeError(f"module 'edgemark' has no attribute '{name}'")
    from importlib.metadata import version

    return version("edgemark")
