"""The stated limits, which docs/sizing.md lists."""

MAX_TOPICS = 20_000
MAX_CHOSEN_TOPICS = 5000  # by `--topics auto`
MAX_WORDS = 5_000_000
MAX_DOC_TOKENS = 10_000_000
MAX_VECTOR_WIDTH = 8192
REPORT_DOCUMENTS = 20_000  # by default
MAX_REPORT_DOCUMENTS = 100_000
MAX_SHARD_TOKENS = 200_000_000
MAX_ARCHIVE_BYTES = 2_000_000_000  # unpacked
MAX_ARCHIVE_FILES = 200_000
MAX_DOCUMENT_BYTES = 100_000_000  # of one file or message, unpacked
MAX_LINE_CHARACTERS = 500_000_000
MAX_WORKBOOK_BYTES = 500_000_000  # unpacked


def size(count: float) -> str:
    """Write a number of bytes for a message."""
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


MAX_TOPICS_WITH_DISTRIBUTIONS = 500  # by default; each topic adds eight bytes to every row


MAX_LABELS = 1000
