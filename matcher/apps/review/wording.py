"""Messages as the page shows them: without the command line's options, and without the server's paths."""

import re
from pathlib import Path

_OPTION = r"--(?:column|sheet|encoding|seller)\b"
_REWORDED = (
    (r"Run `offermatch feed` on it again", "Upload it again"),
    (r"Run `offermatch feed MODEL[^`]*`", "Upload a file of offers"),
    (r", or record a corrected result with `[^`]*`", ""),
    (r"Load the model again", "Try again, which works if it was only retrained"),
    (r", or set TMPDIR .*", "."),
    (r"Rename one, or name it with --column .*", "Choose its column."),
    (r"Name the right encoding with --encoding", "Choose the right encoding"),
    (r"(?:name its|give) --encoding", "choose another encoding"),
    (r"Leave --seller out", "Leave the seller's name empty"),
    (rf"; {_OPTION}.*", ""),
    (rf"(?:, as in| with) {_OPTION}.*", "."),
)


def for_the_page(message: str, model: Path) -> str:
    for pattern, words in _REWORDED:
        message = re.sub(pattern, words, message)
    return message.replace(str(model), "The model")
