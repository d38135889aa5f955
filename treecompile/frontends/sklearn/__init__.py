"""scikit-learn's fitted objects, and others with their interface → IR."""

from treecompile.frontends.boosters.assembly import class_labels

try:
    from treecompile.frontends.sklearn.importing import import_fitted
except ImportError as error:
    raise ImportError('from_sklearn needs the extra: pip install ".[sklearn]".') from error

__all__ = ["class_labels", "import_fitted"]
