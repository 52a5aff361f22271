"""Which of the input's columns a job reads, and what for."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from ldaspark.errors import InputError
from ldaspark.inputs import embeddings
from ldaspark.inputs.columnar import check_usable
from ldaspark.inputs.records import find_column, find_columns, plain
from ldaspark.settings import InputSettings, SteeringSettings, TableSettings
from ldaspark.storage import spark_types

DEFAULT_IDS = "id", "doc_id"
LANGUAGE = "language"


class Columns(NamedTuple):
    """The columns that a job reads and their roles, under the names that the input gives them."""

    schema: pa.Schema  # of all that are read
    id: str | None
    texts: list[str]
    tokens: str | None
    kept: list[str]  # that doc_topics carries
    date: str | None
    groups: list[str]
    embedding: str | None = None
    carries_text: bool = False  # whether batches hold the text, though doc_topics may not
    shows_text: bool = False  # whether tables may quote it
    label: str | None = None
    passages: int | None = None  # the words of one, if texts are cut into those

    @property
    def content(self) -> list[str]:
        return self.texts or [str(self.tokens)]

    @property
    def carried(self) -> list[str]:
        """The columns that travel with each batch."""
        texts = self.content if self.carries_text else []
        return list(dict.fromkeys([*self.kept, *texts, *filter(None, [self.label])]))

    @property
    def language(self) -> str:
        """The name of the column of detected languages, which gives way to one of the input's."""
        return f"ldaspark_{LANGUAGE}" if LANGUAGE in map(plain, self.carried) else LANGUAGE

    def type_of(self, name: str) -> pa.DataType:
        return pa.string() if name == self.language else self.schema.field(name).type

    @property
    def id_type(self) -> pa.DataType:
        return self.schema.field(self.id).type if self.id else pa.int64()


def named_in(settings: InputSettings) -> list[str]:
    """Return every column name that the settings may mean."""
    names = [*settings.text_column, settings.tokens_column or "tokens", *settings.keep_columns]
    names += [settings.id_column] if settings.id_column else DEFAULT_IDS
    names += filter(
        None, [settings.embedding_column, _label(settings), *_breakdowns(settings).values()]
    )
    return [*names, *(part for name in names for part in name.split(","))]


def choose(
    schema: pa.Schema, settings: InputSettings, id_names: Sequence[str] = DEFAULT_IDS
) -> Columns:
    names = schema.names
    texts, tokens = _content(schema, settings)
    date, group = _breakdowns(settings).values()
    date = date and find_column(date, names, "--date-column")
    detected = [] if LANGUAGE in map(plain, names) else [LANGUAGE]
    groups = list(
        dict.fromkeys(find_columns(filter(None, [group]), [*names, *detected], "--group-column"))
    )
    given_groups = [name for name in groups if name not in detected]
    kept = [
        *find_columns(settings.keep_columns, names, "--keep-columns"),
        *filter(None, [date, *given_groups]),
    ]
    found = (name for name in id_names if name in map(plain, names))
    wanted = settings.id_column or next(found, None)
    id_name = wanted and find_column(wanted, names, "--id-column")
    embedding = settings.embedding_column
    if embedding:
        embedding = find_column(embedding, names, "--embedding-column")
        embeddings.check_column(schema.field(embedding))
    label = (wanted := _label(settings)) and find_column(wanted, names, "--label-column")
    passages = settings.passages if isinstance(settings, TableSettings) else None
    if passages and tokens:
        raise InputError("--passages cuts text, and the input is tokens. Drop it.")
    read = dict.fromkeys(filter(None, [id_name, *texts, tokens, embedding, label, *kept]))
    for name in read:
        check_usable(schema.field(name))
    roles = [
        ("--id-column", id_name),
        ("--date-column", date),
        ("--label-column", label),
        *(("--group-column", each) for each in given_groups),
    ]
    for flag, column in roles:
        if column:
            _check_role(schema.field(column), flag)
    return Columns(
        pa.schema(schema.field(name) for name in read),
        id_name,
        texts,
        tokens,
        list(dict.fromkeys(kept)),
        date,
        groups,
        embedding,
        label=label,
        passages=passages,
    )


def _check_role(field: pa.Field, flag: str) -> None:
    """Refuse a type whose values cannot serve as ids, dates or groups."""
    kind = field.type
    special = spark_types.description_of(field)
    is_refused = (
        (special and kind != pa.string())
        or pa.types.is_interval(kind)
        or pa.types.is_duration(kind)
        or (flag == "--id-column" and pa.types.is_map(kind))
        or (flag == "--date-column" and (pa.types.is_time(kind) or pa.types.is_binary(kind)))
    )
    if is_refused:
        shown = special["type"] if special and isinstance(special["type"], str) else kind
        raise InputError(
            f"The column {field.name!r} holds {shown}, which {flag} cannot use. Cast it to a"
            " string, or name another."
        )


def _label(settings: InputSettings) -> str | None:
    return settings.label_column if isinstance(settings, SteeringSettings) else None


def _breakdowns(settings: InputSettings) -> dict[str, str | None]:
    tables = settings if isinstance(settings, TableSettings) else TableSettings()
    return {"--date-column": tables.date_column, "--group-column": tables.group_column}


def _content(schema: pa.Schema, settings: InputSettings) -> tuple[list[str], str | None]:
    names = schema.names
    tokens = settings.tokens_column
    default_text = "text_column" not in settings.model_fields_set
    if tokens and not default_text:
        raise InputError("--text-column and --tokens-column cannot go together. Drop one.")
    if (
        not tokens
        and default_text
        and "tokens" in names
        and set(names) <= {*DEFAULT_IDS, "tokens", settings.embedding_column}
    ):
        tokens = "tokens"
    if tokens:
        name = find_column(tokens, names, "--tokens-column")
        kind = schema.field(name).type
        if kind != pa.string() and (
            not pa.types.is_list(kind) or pa.types.is_nested(kind.value_type)
        ):
            raise InputError(f"{name!r} holds {kind}, not tokens. See --tokens-column.")
        return [], name
    found = find_columns(settings.text_column, names, "--text-column")
    for name in found:
        if (kind := schema.field(name).type) not in (pa.string(), pa.binary()):
            cure = "--tokens-column" if pa.types.is_list(kind) else "another --text-column"
            raise InputError(f"The column {name!r} holds {kind}, not text. Use {cure}.")
    return found, None
