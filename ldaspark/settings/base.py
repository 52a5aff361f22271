"""What all settings share: their kinds of value, and errors that name the flag."""

import difflib
import os
import re
from collections.abc import Callable, Iterable, Mapping, Set
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WrapValidator,
)

from ldaspark.errors import InputError
from ldaspark.settings.limits import MAX_TOPICS


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


def split_at_commas(value: object) -> object:
    if not isinstance(items := _listed(value), list | tuple):
        return value
    return [part.strip() for item in items for part in str(item).split(",") if part.strip()]


def joined_by_commas(value: object) -> object:
    return ",".join(map(str, value)) or None if isinstance(value, list | tuple) else value


def _file_or_values(value: object) -> object:
    """Accept a file's path or, from Python and TOML, the values that the file would hold."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bytes) or not isinstance(value, Iterable):
        raise ValueError("it should be a file's path, a list or a dict")
    if isinstance(value, Mapping):
        return {str(key): item for key, item in value.items()}
    return sorted(value) if isinstance(value, Set) else list(value)


def _number_or_auto(value: object, as_number: Callable[[object], int]) -> int:
    return AUTO if isinstance(value, str) and value.lower() == "auto" else as_number(value)


def url_or_function(value: object) -> object:
    if value is None or callable(value):
        return value
    if not re.fullmatch(r"https?://[^\s@?#/]+[^\s?#]*", str(value)):
        raise InputError(
            "--namer should be a URL such as http://localhost:8080/v1, with no password or query. A key"
            " goes in the environment, as LDASPARK_NAMER_KEY."
        )
    return value


def shown_namer(value: object) -> object:
    return "a function" if callable(value) else value


FileOrValues = Annotated[Any, BeforeValidator(_file_or_values)]
# Column names are split at commas only once the input's own names are known.
Columns = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Words = Annotated[tuple[str, ...], BeforeValidator(split_at_commas)]
Topics = Annotated[int, Field(ge=2, le=MAX_TOPICS)]
AUTO = 0  # as the number of topics, until it is chosen
TopicsOrAuto = Annotated[int, Field(ge=2, le=MAX_TOPICS), WrapValidator(_number_or_auto)]
RUN_NAME = r"^[A-Za-z0-9][\w.=+-]*$"
TABLE_NAME = r"\w+(\.\w+)+"  # with its database, and perhaps its catalog
Seed = Annotated[int, Field(ge=0)]
Temperature = Annotated[float, Field(ge=1e-6, le=1000)]
Mass = Annotated[float, Field(ge=1e-6, le=1e6)]


def setting(default: object, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        coerce_numbers_to_str=True,
    )

    @classmethod
    def of(cls, values: Mapping[str, object], also: Iterable[str] = ()) -> Self:
        """Check the values, or raise an InputError, which may suggest one of the names in `also`."""
        for name in values.keys() - cls.model_fields.keys():
            (nearest,) = difflib.get_close_matches(name, [*cls.model_fields, *also], n=1, cutoff=0)
            raise InputError(f"There is no setting {name!r}. Did you mean {nearest!r}?")
        given = {name: value for name, value in values.items() if value is not None}
        try:
            return cls(
                **{k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in given.items()}
            )
        except ValidationError as error:
            first = error.errors()[0]
            message = first["msg"].removeprefix("Value error, ")
            if isinstance(own := first.get("ctx", {}).get("error"), InputError):
                raise own from None  # which does not repeat the value
            if first["type"] == "missing":
                message = f"{flag(str(first['loc'][0]))} is required"
            elif first["loc"]:
                cure = message.replace("Input should", "it should")
                message = f"{flag(str(first['loc'][0]))} is {first['input']!r}, but {cure}"
            raise InputError(f"{message}.") from None


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
