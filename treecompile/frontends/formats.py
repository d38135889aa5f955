"""Tells a model's format from its bytes, whatever its file is called."""

import os
import re
from enum import Enum

from treecompile.lowering.sheet_words import OWN_SHEET


class Format(Enum):
    MODEL = "a treecompile model"
    RULES = "rule text"
    WORKBOOK = "a workbook of rules"
    XGBOOST = "XGBoost's JSON"
    XGBOOST_BINARY = "XGBoost's UBJSON"
    LIGHTGBM = "LightGBM's text"
    CATBOOST = "CatBoost's JSON"


_XGBOOST_BINARY = re.compile(rb"\{(L\0{7}|[iU])\x07learner\{")
_OWN_SHEET = re.compile(rf'sheet\s[^>]*\bname="{OWN_SHEET}"'.encode())
_MARKS = {
    Format.MODEL: rb'(?s)\{.*?"format"\s*:\s*"treecompile"',
    Format.XGBOOST: (
        rb'\{[^{]*"learner"\s*:\s*\{\s*'
        rb'"(attributes|feature_names|feature_types|gradient_booster|learner_model_param|objective)"'
    ),
    Format.LIGHTGBM: rb"tree\s+version=",
    Format.CATBOOST: (
        rb'\{\s*"(ctr_data|features_info|model_info|oblivious_trees|scale_and_bias)"\s*:\s*[{\[]'
    ),
}
_RULES_OPENING = re.compile(
    rb"""(\s|\#.*)*+
    ( rule\s*[\d"'\xe2] | tree\s+\d | (if|otherwise|else)[\s(\[] | start\s+at\s
    | (from|above|at)\s+\S+\s+points?\b | the\s+(sum\s+is|mean\s+is|chances\s+are)\s+the\s
    | the\s+(largest\s+|exponential\s+of\s+the\s+)?(sum|mean)\s+gives\s
    | no\s+two\s | a\s+missing\s
    | the\s+(classes|column|prediction|positive\s+class)\s | in\s.*\scounts\s+as\s )""",
    re.IGNORECASE | re.VERBOSE,
)
_RULES_BODY = re.compile(
    rb"(?i)\b(then|otherwise|else)[\s\[]|\bthe\s+(classes\s+are|prediction\s+is)\s"
    rb"|\b(sum|mean)\s+gives\s"
)
_JSON_TABLE = re.compile(rb"\[|\{[^\n]*\}[ \t\r]*\n\s*\{")
_SAVE_XGBOOST = 'Save it with save_model("model.json").'
_UNREADABLE = {
    rb"\x80[\x02-\x05]": (
        "a pickle, which treecompile never loads: it could run any code. In Python, give the "
        "object to treecompile.from_sklearn or from_booster, and save the result."
    ),
    rb"CBM1": 'in CatBoost\'s binary format. Save it with save_model(path, format="json", pool=).',
    rb"binf": f"in XGBoost's old binary format. {_SAVE_XGBOOST}",
    rb'\[\s*\{\s*"nodeid"|booster\[0\]:': f"only XGBoost's dump of its trees. {_SAVE_XGBOOST}",
    rb'\{\s*"learner"\s*:\s*\{\s*"(generic_param|learner_train_param)"': (
        f"only XGBoost's settings, with no trees. {_SAVE_XGBOOST}"
    ),
    rb'\{\s*"name"\s*:\s*"tree",\s*"version"': (
        'only LightGBM\'s dump. Save it with save_model("model.txt").'
    ),
}


def _as_ascii(content: bytes) -> bytes:
    """The marks are ASCII, and show through any encoding once its padding has gone."""
    # Text pasted from a document may have no-break spaces.
    spaced = content.replace(b"\xc2\xa0", b" ").replace(b"\xa0", b" ")
    return spaced.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")


def format_of(content: bytes) -> Format | None:
    """None where it does not look like a model. Rules must be told from a table with like words."""
    if _XGBOOST_BINARY.match(content):
        return Format.XGBOOST_BINARY
    content = _as_ascii(content)
    if _JSON_TABLE.match(content):
        return None
    if _RULES_OPENING.match(content) and _RULES_BODY.search(content):
        return Format.RULES
    return next((kind for kind, mark in _MARKS.items() if re.match(mark, content)), None)


def is_own_workbook(path: str | os.PathLike[str]) -> bool:
    """Whether `--to xlsx` wrote it, whatever has saved it since."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):  # a pipe can be read only once
        return False
    with open(path, "rb") as file:
        if file.read(2) != b"PK":
            return False
        from zipfile import ZipFile

        try:
            with ZipFile(file) as archive, archive.open("xl/workbook.xml") as part:
                return bool(_OWN_SHEET.search(part.read(2**20)))
        except Exception:  # a damaged archive can fail in the way of any of its compressions
            return False


def is_json(start: bytes) -> bool:
    return _as_ascii(start).startswith((b"{", b"["))


def is_json_table(start: bytes) -> bool:
    """An array, or JSON Lines."""
    return bool(_JSON_TABLE.match(_as_ascii(start)))


def may_be_model(start: bytes) -> bool:
    """Whether the rest of a file is worth reading. Comments can fill all of its start."""
    plain = _as_ascii(start)
    return bool(plain.startswith((b"{", b"#")) or _RULES_OPENING.match(plain))


def why_unreadable(start: bytes) -> str | None:
    """For a model in a format that is not read: what it is, and what to do."""
    return next((what for mark, what in _UNREADABLE.items() if re.match(mark, start)), None)
