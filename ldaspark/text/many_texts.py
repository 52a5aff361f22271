"""Many texts tokenised at once, to the same tokens that `Tokenizer` gives each of them.

A kernel cuts the texts into units, and the plain tokeniser is asked only about the distinct ones.
"""

import string

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ldaspark.arrays.documents import Documents
from ldaspark.text import scan
from ldaspark.text.tokenizer import Tokenizer
from ldaspark.text.vocabulary import Tokens

# Every text that `Tokenizer.stripped` changes matches this, unless whole lines are being stripped:
# an entity, a tag, a terminal's colour, or a hyphen at the end of a line.
_MAY_NEED_STRIPPING = r"&[^\s&;(),]+;|<[^\s<=0-9]|\x1b|[-\x{ad}\x{2010}][ \t]*\r?\n"


def tokenise_all(tokenizer: Tokenizer, texts: pa.LargeStringArray) -> Tokens:
    """Return the tokens of texts that are valid UTF-8 and not null."""
    rules = tokenizer.rules
    if rules.as_given or rules.token_pattern:
        return Tokens.of([tokenizer(text) for text in texts.to_pylist()])
    _, offsets, data = _stripped(tokenizer, texts).buffers()
    starts, codes, units = scan.units_of(
        np.frombuffer(data or b"", np.uint8).copy(),
        np.frombuffer(offsets, np.int64, len(texts) + 1).copy(),
        _byte_classes(tokenizer),
    )
    known = tokenizer.get
    by_unit = Tokens.of(
        [
            packed if (packed := known(unit)) is not None else tokenizer.of_pieces(unit)
            for unit in units
        ]
    )
    expanded = by_unit.documents.take(codes)
    return Tokens(by_unit.spellings, Documents(expanded.starts[starts], expanded.words))


def _stripped(tokenizer: Tokenizer, texts: pa.LargeStringArray) -> pa.LargeStringArray:
    """Return the texts without markup and the like, as an array that starts its own buffers."""
    if tokenizer.rules.boilerplate or tokenizer.rules.strip_quotes or tokenizer.rules.strip_handles:
        chosen = pa.repeat(True, len(texts))
    else:
        chosen = pc.match_substring_regex(texts, _MAY_NEED_STRIPPING)
    changed = [
        tokenizer.stripped(text).encode(errors="replace")
        for text in texts.filter(chosen).to_pylist()
    ]
    return pc.replace_with_mask(
        texts, chosen, pa.array(changed, pa.large_binary()).view(texts.type)
    )


def _byte_classes(tokenizer: Tokenizer) -> NDArray[np.uint8]:
    classes = np.full(256, scan.SPECIAL, np.uint8)
    if tokenizer.cuts_ascii_plainly:
        classes[:128] = scan.SEPARATOR
        classes[list((string.ascii_letters + string.digits).encode())] = scan.LETTER
        classes[list(b".:")] = scan.ADDRESS
        classes[ord("@")] = scan.SPECIAL
    classes[[byte for byte in range(128) if chr(byte).isspace()]] = scan.SPACE
    return classes
