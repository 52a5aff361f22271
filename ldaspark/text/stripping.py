"""The parts of a message that its writer did not write: quotes, headers, signatures, boilerplate."""

import re
from functools import lru_cache

from xxhash import xxh3_64_hexdigest

_FIELD = (
    r"(?:from|to|b?cc|sent|date|subject|reply-to|organi[sz]ation|lines|newsgroups|distribution"
    r"|keywords|summary|references|in-reply-to|message-id|nntp-posting-host|received|return-path"
    r"|path|sender|mime-version|content-[a-z-]+|x-[a-z-]+|von|an|gesendet|betreff|de|à|envoyé|objet"
    r"|para|enviado(?: el)?|asunto)"
)
_KNOWN_FIELD = re.compile(rf"\*?{_FIELD} ?:", re.IGNORECASE)
_ANY_FIELD = re.compile(r"[\w.-]+ ?:|[ \t]+\S")  # or the rest of one that was wrapped
_QUOTED = re.compile(r"[ \t]*(?:[A-Z]{1,3}|[|:])?[ \t]?(?:>|&gt;)|\| ")
_SAID = r"wrote|writes|a écrit|escribió|escreveu|ha scritto"
_ATTRIBUTION = re.compile(
    rf"(?=.*[\d@]).*\b(?:{_SAID}|says|said) ?:$|(?:\S+ ){{1,4}}(?:{_SAID}) ?:$"
    r"|(?:Am|Op) .*\d.* (?:schrieb|schreef) .*:$|In article <"
)
_DATED = re.compile(r"(?:On|Le|El|Em|Am|Op|Il) .*\d")
_END = re.compile(
    r"--$|-{2,} ?(?:original|forwarded|ursprüngliche|message d'origine|mensaje original).*-$"
    r"|begin forwarded message:|(?:sent from my|get outlook for|von meinem) [\w ]{1,30}\.?$",
    re.IGNORECASE,
)
_FORWARDED = re.compile(
    r"-{2,} ?(?:original|forwarded).*-$|begin forwarded message:", re.IGNORECASE
)
_NAMED_FIELD = re.compile(
    r"[\w#.-]+(?: [\w#.-]+){1,2}: \S+(?: \S+){0,3}$"
)  # such as `Case number: 12`
_TITLE = re.compile(r"From \S|.{0,40}\d")
_OUTLOOKS_FIELD = re.compile(r"\*?(?:sent|gesendet|envoyé|enviado(?: el)?) ?:", re.IGNORECASE)
_HEADER_LINES = 500
_HANDLE = re.compile(r"(?:\bRT )?(?<![\w.+-])@\w++(?:[.@-]\w++)*+|(?<![\w/])/?u/[\w-]++")
_RETWEET = re.compile(r"\bRT @\w+:?")
_LONGEST_LINE = 300  # that is looked at as an attribution or a mark
_HASHED = "1:"  # which no key starts with, since its only digit is 0
_DIGITS = re.compile(r"\d+")


def without_quotes(text: str) -> str:
    """Remove headers, quoted lines, signatures and earlier messages."""
    lines = lines_of_message(text)
    return own_lines(lines[_opening_length(lines[:_HEADER_LINES]) :])


def lines_of_message(text: str) -> list[str]:
    return _RETWEET.sub(" ", text).lstrip("\r\n").splitlines()


def own_lines(lines: list[str]) -> str:
    """Return the lines of a message's body that its writer wrote."""
    own: list[str] = []
    for number in range(len(lines)):
        line = lines[number].strip()
        if _QUOTED.match(line):
            continue
        if len(line) <= _LONGEST_LINE:
            if _END.match(line) or header_length(lines[number : number + 3]):
                break
            wrapped = bool(own) and bool(_DATED.match(own[-1])) and not _DATED.match(line)
            if _ATTRIBUTION.match(f"{own[-1][:_LONGEST_LINE]} {line}" if wrapped else line):
                del own[len(own) - wrapped :]
                following = filter(str.strip, lines[number + 1 : number + 4])
                if (wrapped or _DATED.match(line)) and not _QUOTED.match(next(following, ">")):
                    break  # the earlier message follows, with nothing to mark its lines
                continue
        own.append(line)
    return "\n".join(own)


def _opening_length(lines: list[str]) -> int:
    """Return the number of lines before the body: blocks of headers, and marks of forwarding.

    A block may open with fields that no list knows, or with a title such as `Ticket 123`.
    """
    end = 0
    while True:
        first = next((at for at in range(end, len(lines)) if not _is_filler(lines[at])), len(lines))
        has_title = first < len(lines) and not _is_field(lines[first])
        after = next(
            (at for at in range(first + has_title, len(lines)) if not _is_field(lines[at])),
            len(lines),
        )
        block = lines[first:after]
        # A reply of one line can stand right above the header that Outlook writes for the message below.
        is_reply = (
            has_title and not _TITLE.match(block[0]) and any(map(_OUTLOOKS_FIELD.match, block))
        )
        if is_reply or sum(bool(_KNOWN_FIELD.match(line)) for line in block) < 2:
            return end
        end = after


def _is_filler(line: str) -> bool:
    return not line.strip() or bool(_FORWARDED.match(line.strip()))


def _is_field(line: str) -> bool:
    return bool(_ANY_FIELD.match(line) or _KNOWN_FIELD.match(line) or _NAMED_FIELD.match(line))


def without_handles(text: str) -> str:
    return _HANDLE.sub(" ", text) if "@" in text or "u/" in text else text


def header_length(lines: list[str]) -> int:
    """Return the number of lines in the block of mail headers that the lines start with, or 0."""
    if not lines or not _KNOWN_FIELD.match(lines[0]):
        return 0
    fields = (
        at
        for at, line in enumerate(lines)
        if not (_ANY_FIELD.match(line) or _KNOWN_FIELD.match(line))
    )
    length = next(fields, len(lines))
    return length if sum(bool(_KNOWN_FIELD.match(line)) for line in lines[:length]) > 1 else 0


def line_key(line: str) -> str:
    """Return one key for all lines that differ only in case, spacing or numbers."""
    return _DIGITS.sub("0", " ".join(line.casefold().split()))


@lru_cache(maxsize=8)
def hashed_lines(keys: frozenset[str]) -> frozenset[str]:
    """Return lines' keys in a form that holds no text. Those that are in that form already stay."""
    return frozenset(key if key.startswith(_HASHED) else _hashed(key) for key in keys)


def _hashed(key: str) -> str:
    return _HASHED + xxh3_64_hexdigest(key.encode(errors="replace"))


def without_lines(text: str, boilerplate: frozenset[str]) -> str:
    dropped = hashed_lines(boilerplate)
    return "\n".join(line for line in text.splitlines() if _hashed(line_key(line)) not in dropped)
