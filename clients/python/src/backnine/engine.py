"""The engine in this process, for search and analysis. See docs/search.md.

It needs the package in `clients/python-engine`.
"""

try:
    from backnine_engine import State
    from backnine_engine import _decisions as _decisions
    from backnine_engine import _sample as _sample
except ModuleNotFoundError as missing:
    if missing.name != "backnine_engine":
        raise
    raise ModuleNotFoundError(
        "this needs the engine; in a clone, run: pip install ./clients/python-engine",
        name=missing.name,
    ) from None

__all__ = ["State"]
