"""Values as people type them: `0x3001`, `2^23-2^13+1`, `12,289`, `K-RED`. Nothing is evaluated."""

import dataclasses
import datetime
import functools
import math
import numbers
import re
import shlex
import types
import typing
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from dse.core.errors import BadInput, unknown

MAX_INTEGER_BITS = 256
_MAX_INTEGER_TEXT = 200
_LITERAL = r"(?:0x[0-9a-f]+|0b[01]+|[0-9]+)"
_FACTOR = rf"{_LITERAL}(?:\^{_LITERAL})?"
_TERM = rf"{_FACTOR}(?:\*{_FACTOR})*"
_SUM = re.compile(rf"[+-]?{_TERM}(?:[+-]{_TERM})*")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([,'’\s])[0-9]{3}(?:\1[0-9]{3})*")
_OPERATORS = str.maketrans({"−": "-", "–": "-", "×": "*", "·": "*", "_": None})
_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}


def integer(value: object, name: str) -> int:
    """A whole number, or text that is a sum of products of powers of whole numbers."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 10**15:
        return int(value)
    text = str(value).strip().lower().translate(_OPERATORS).replace("**", "^")
    if _GROUPED.fullmatch(text):
        text = re.sub(r"[,'’\s]", "", text)
    text = re.sub(r"\s*([-+*^])\s*", r"\1", text[: _MAX_INTEGER_TEXT + 1])
    too_large = BadInput(f"{name}={brief(value)} is too large: the limit is 2^{MAX_INTEGER_BITS}")
    if len(text) > _MAX_INTEGER_TEXT:
        raise too_large
    if isinstance(value, datetime.date) or not _SUM.fullmatch(text):
        raise BadInput(
            f"{name}={brief(value)} is not a whole number; write one like 12289, 0x3001 or 3*2^12+1"
        )
    total = 0
    for sign, term in re.findall(r"([+-]?)([^+-]+)", text):
        product = -1 if sign == "-" else 1
        for factor in term.split("*"):
            base, power, *_ = (*map(_literal, factor.split("^")), 1)
            if power > MAX_INTEGER_BITS:
                raise too_large
            product *= base**power
        total += product
    if total.bit_length() > MAX_INTEGER_BITS:
        raise too_large
    return total


def _literal(text: str) -> int:
    return int(text, 0 if text.startswith(("0x", "0b")) else 10)


def real(value: object, name: str) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(str(value))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise BadInput(f"{name}={brief(value)} is not a number; write one like 200 or 1.5")
    return number


def seconds(value: object, name: str) -> float:
    if (number := real(value, name)) <= 0:
        raise BadInput(f"{name}={number:g} must be above 0 seconds")
    return number


def boolean(value: object, name: str) -> bool:
    text = str(value).strip().lower()
    if text not in _TRUTH:
        raise BadInput(f"{name}={brief(value)} is neither true nor false")
    return _TRUTH[text]


def brief(value: object) -> str:
    """`value` quoted on one short line, for a message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def plain(name: object) -> str:
    """A name without its letter case and separators, so that `K-RED` equals `kred`."""
    return re.sub(r"[-_\s‐‑–]", "", unicodedata.normalize("NFKC", str(name))).casefold()


def choose(what: str, given: object, known: Iterable[Any]) -> Any:
    """The one of `known` that `given` spells."""
    known = list(known)
    if given in known:
        return given
    for name in known:
        if plain(name) == plain(given):
            return name
    raise unknown(what, given, known)


def assignments(words: Iterable[str]) -> dict[str, str]:
    """The `key=value` words of a command line."""
    values: dict[str, str] = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not equals or not key:
            raise BadInput(f"{brief(word)} is not a parameter; write key=value, with no spaces")
        if key in values:
            raise BadInput(f"{key} is given twice; give it once")
        values[key] = value
    return values


def spelled(value: object) -> str:
    """A value as the command line takes it."""
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)


def words(values: Mapping[str, Any]) -> str:
    """`key=value` words that a shell, and the command line, read back as `values`."""
    return shlex.join(f"{key}={spelled(v)}" for key, v in values.items() if v is not None)


def read_words(text: str, *, typed: bool = True) -> dict[str, Any]:
    """The inverse of `words`. Only what `spelled` could have given is a number or a flag."""
    try:
        given = assignments(shlex.split(text) if re.search(r"""['"\\]""", text) else text.split())
    except ValueError:
        raise BadInput(f"{brief(text)} is not a list of key=value words") from None
    return {key: _unspelled(value) if typed else value for key, value in given.items()}


def _unspelled(text: str) -> object:
    if re.fullmatch(r"0|-?[1-9][0-9]{0,99}", text):
        return int(text)
    if re.fullmatch(r"-?[0-9]+\.[0-9]+", text) and spelled(float(text)) == text:
        return float(text)
    return {"true": True, "false": False}.get(text, text)


def read_fields(cls: type, given: Mapping[str, object], what: str) -> dict[str, Any]:
    """Keyword arguments for the dataclass `cls`, each read by its field's type and choices."""
    fields = _fields(cls)
    values = {}
    for key, value in given.items():
        name = choose(what, key, fields)
        if name in values:
            raise BadInput(f"{name} is given twice; give it once")
        values[name] = _read_field(*fields[name], value)
    return values


def choices_of(field: dataclasses.Field) -> list[Any] | None:
    """A field's choices. They may be a function, for a list that users' files can extend."""
    choices: Any = field.metadata.get("choices")
    choices = choices() if callable(choices) else choices
    return None if choices is None else list(typing.cast(Iterable[Any], choices))


@functools.cache
def _fields(cls: type) -> dict[str, tuple[dataclasses.Field, tuple[Any, ...]]]:
    try:
        hints = typing.get_type_hints(cls)
    except NameError:
        hints = {}
    fields = {}
    for field in dataclasses.fields(cls):
        hint = hints.get(field.name, type(field.default))
        is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
        if field.init:
            fields[field.name] = (field, typing.get_args(hint) if is_union else (hint,))
    return fields


_READERS: dict[Any, Callable[[object, str], Any]] = {int: integer, float: real, bool: boolean}


def _read_field(field: dataclasses.Field, kinds: tuple[Any, ...], value: object) -> Any:
    optional = type(None) in kinds
    if optional and (value is None or plain(value) == "auto"):
        return None
    if kinds[0] == tuple[int, ...]:
        listed = re.split(r"[,\s]+", value.strip()) if isinstance(value, str) else value
        entries = listed if isinstance(listed, Iterable) else [listed]
        return tuple(integer(entry, field.name) for entry in entries)
    if isinstance(value, list | tuple | dict):
        raise BadInput(f"{field.name}={brief(value)} must be a single value")
    for alias, meaning in field.metadata.get("aliases", {}).items():
        if plain(alias) == plain(value):
            return meaning
    if kinds[0] in _READERS:
        try:
            value = _READERS[kinds[0]](value, field.name)
        except BadInput:
            if str not in kinds:
                raise
    elif kinds[0] is str:
        value = str(value)
    choices = choices_of(field)
    if choices is None:
        return value
    if isinstance(value, str):
        return choose(field.name, value, [*choices, *(["auto"] if optional else [])])
    if value not in choices:
        raise BadInput(f"{field.name}={value} is not one of {', '.join(map(str, choices))}")
    return value
