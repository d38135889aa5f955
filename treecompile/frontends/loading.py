"""Opens MODEL: a model.json, a built folder, a rules file, a workbook, or a booster's file."""

import os
import re
from pathlib import Path

from treecompile.common.allocation import collector_paused
from treecompile.frontends import formats
from treecompile.frontends.boosters.names import GivenNames, Names
from treecompile.frontends.formats import Format
from treecompile.ir import Model
from treecompile.ir.errors import LimitError, ModelError, OptionError, RuleError, TreecompileError
from treecompile.ir.from_json import from_json, without_stale_figures
from treecompile.ir.limits import MAX_MODEL_BYTES, MAX_RULES_BYTES

_MODEL_FILE, _RULES_FILE = "model.json", "rules.txt"
_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".jsonl")
_SHEET_SUFFIXES = (".xlsx", ".xls", ".xlsb", ".ods")
_START_BYTES = 2**16


@collector_paused()
def load_model(
    path: str | os.PathLike[str],
    encoding: str | None = None,
    names: GivenNames = None,
    open_ended: bool = False,
) -> tuple[Model, list[str]]:
    """The model, and notes on it. `names` holds what a booster's file lacks.

    `open_ended` accepts rules that have no OTHERWISE: see `parse_rules`.
    """
    path = Path(path)
    by_folder = os.path.isfile(path / _MODEL_FILE)
    if by_folder:
        path /= _MODEL_FILE
    model, notes = _from_file(path, encoding, names, open_ended)
    if path.name == _MODEL_FILE and (problem := _left_behind(model, path, encoding)):
        rules = path.with_name(_RULES_FILE)
        command = f"treecompile build {rules} -o {path.parent}"
        if by_folder:
            raise ModelError(f"{problem} Name the one that you mean, or run: {command}")
        notes.append(f"{problem} The model was used. To compile the rules, run: {command}")
    return model, notes


def looks_like_model(path: str) -> bool:
    """For `build`, which takes a table or a model."""
    name = path.lower()
    if os.path.isfile(os.path.join(path, _MODEL_FILE)) or formats.is_own_workbook(path):
        return True
    if not os.path.isfile(path) or name.endswith(_TABLE_SUFFIXES) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        content = file.read(_START_BYTES)
        if formats.why_unreadable(content) or formats.format_of(content):
            return True
        if formats.is_json_table(content):
            return False
        if name.endswith((".rules", _RULES_FILE, _MODEL_FILE)):
            return True
        if formats.may_be_model(content):
            content += file.read(MAX_RULES_BYTES)
    return formats.format_of(content) is not None


def _from_file(
    path: Path, encoding: str | None, names: GivenNames, open_ended: bool = False
) -> tuple[Model, list[str]]:
    content, saved_as = _read(path)
    is_own = saved_as in (Format.MODEL, Format.RULES, Format.WORKBOOK)
    if is_own and names is not None:
        raise OptionError(f"--names is for a booster's saved file, and {path} is {saved_as.value}.")
    is_binary = saved_as in (Format.XGBOOST_BINARY, Format.WORKBOOK)
    text = None if is_binary else _decoded(content, path, encoding)
    try:
        if saved_as is Format.WORKBOOK:
            from treecompile.frontends.workbook import parse_workbook

            return parse_workbook(content, open_ended)
        if text is None or not is_own:
            from treecompile.frontends.boosters.files import from_saved

            return from_saved(text or content, saved_as, Names.read(names))
        if saved_as is Format.RULES:
            from treecompile.frontends.ruletext import parse_rules

            return parse_rules(text, open_ended)
        model, notes = from_json(text)
    except RuleError as error:
        error.file = str(path)
        raise
    except ModelError as error:
        raise ModelError(f"{path} cannot be loaded. {error}") from None
    if path.name == _MODEL_FILE and not re.search(r'"fingerprint"\s*:', text):
        from treecompile.targets.folder import is_edited

        # Format 1 has no fingerprint, so only the manifest can show an edit.
        if is_edited(path.parent, _MODEL_FILE):
            return without_stale_figures(model)
    return model, notes


def _read(path: Path) -> tuple[bytes, Format]:
    is_workbook, suffix = formats.is_own_workbook(path), path.suffix.lower()
    if not is_workbook and suffix in _SHEET_SUFFIXES and os.path.isfile(path):
        raise ModelError(
            f"{path} is a table, not a model. MODEL comes before DATA. A workbook of rules must "
            "come from --to xlsx, and be saved whole as .xlsx."
        )
    if suffix in _TABLE_SUFFIXES and suffix not in _SHEET_SUFFIXES:
        raise ModelError(f"{path} is a table, not a model. MODEL comes before DATA.")
    try:
        with path.open("rb") as file:
            content = file.read(_START_BYTES)
            if reason := formats.why_unreadable(content):
                raise ModelError(f"{path} is {reason}")
            saved_as = Format.WORKBOOK if is_workbook else formats.format_of(content)
            if saved_as is None:
                is_json = formats.is_json(content) or suffix == ".json"
                saved_as = Format.MODEL if is_json else Format.RULES
            limit = MAX_RULES_BYTES if saved_as is Format.RULES else MAX_MODEL_BYTES
            too_large = os.fstat(file.fileno()).st_size > limit
            if not too_large:
                content += file.read(limit)
            if too_large or len(content) > limit:  # a pipe has no size until it is read
                raise LimitError(
                    f"{path} is over {limit >> 20} MB, which is the limit for a model."
                )
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from None
    return content, saved_as


def _decoded(content: bytes, path: Path, encoding: str | None) -> str:
    """UTF-8 is tried first, since a command's one --encoding may be meant for its DATA."""
    for name in filter(None, ("utf-8", encoding)):
        try:
            text = content.decode(name).removeprefix("\ufeff")
        except UnicodeError:
            continue
        except LookupError:
            raise OptionError(f'--encoding: there is no encoding "{encoding}".') from None
        if "\0" not in text:
            return text
    raise ModelError(
        f"{path} is not {encoding or 'UTF-8'} text. If it is plain text, name its encoding with "
        "--encoding (cp1252 and utf-16 are common)."
    )


def _left_behind(model: Model, path: Path, encoding: str | None) -> str | None:
    """What is wrong, if the rules beside a model.json do not say what it does."""
    rules = path.with_name(_RULES_FILE)
    if not os.path.isfile(rules):
        return None
    from treecompile.targets.folder import rules_are_as_built

    if rules_are_as_built(path.parent):
        return None
    try:
        if _same_meaning(model, rules, encoding):
            return None
    except TreecompileError as error:
        return f"{rules} cannot be compared with {path}. {error}"
    return f"{rules} no longer says what {path} does: one was edited after the build."


def _same_meaning(model: Model, rules: Path, encoding: str | None) -> bool:
    """Written afresh, rule text has none of its author's comments or layout."""
    from treecompile.frontends.ruletext import parse_rules
    from treecompile.targets.registry import RULES

    if _read(rules)[0] == RULES.write(model).encode():  # spares parsing a copied folder's rules
        return True
    theirs = RULES.write(_from_file(rules, encoding, None)[0].without_figures())
    ours = RULES.write(model.without_figures())
    return ours == theirs or RULES.write(parse_rules(ours)[0]) == theirs
