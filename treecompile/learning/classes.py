"""Finds the class that an option names."""

from collections.abc import Sequence

from treecompile.ir import Label
from treecompile.ir.cells import as_text
from treecompile.ir.errors import OptionError, did_you_mean


def class_named(option: str, label: Label, classes: Sequence[Label]) -> int:
    names = [as_text(each) for each in classes]
    name = as_text(label).lower() if isinstance(classes[0], bool) else as_text(label)
    if name not in names:
        hint = did_you_mean(name, names) or f" The classes start: {', '.join(names[:8])}."
        raise OptionError(f'{option}: there is no class "{name}".{hint}')
    return names.index(name)
