"""Learn a decision from a table, and compile it to plain code, IF-THEN rules and SQL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# At once, so that the name means the function and not its module. That loads nothing heavy.
from treecompile.build import build
from treecompile.ir.errors import (
    DataError,
    EngineError,
    LimitError,
    ModelError,
    OptionError,
    OutputError,
    RuleError,
    TreecompileError,
)

if TYPE_CHECKING:
    from treecompile.api import Model, from_booster, from_sklearn, learn, load
    from treecompile.estimators import TreeClassifier as TreeClassifier
    from treecompile.estimators import TreeRegressor as TreeRegressor

__version__ = "0.2.0"
# Left out of __all__, so that `import *` works without scikit-learn.
_ESTIMATORS = ("TreeClassifier", "TreeRegressor")
__all__ = [
    "DataError",
    "EngineError",
    "LimitError",
    "Model",
    "ModelError",
    "OptionError",
    "OutputError",
    "RuleError",
    "TreecompileError",
    "build",
    "from_booster",
    "from_sklearn",
    "learn",
    "load",
]


def __getattr__(name: str) -> Any:
    """Loads the API on first use, so that the command line starts fast."""
    if name in _ESTIMATORS:
        return getattr(import_module("treecompile.estimators"), name)
    if name in __all__:
        return getattr(import_module("treecompile.api"), name)
    raise AttributeError(f"module 'treecompile' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_ESTIMATORS, "__version__"]
