"""Files that a page sends or receives. Each lives in a temporary folder, outside the corpus."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Response, abort, request, send_file

from ugcmill.core.errors import UgcmillError, UsageError


def safe_name(name: str) -> str:
    """Make a file's name harmless. Its ending and its letters stay, in any script."""
    return re.sub(r"[^\w .-]", "_", name).strip(" .")[-60:] or "file"


def send_written(name: str, write: Callable[[Path], object]) -> Response:
    """Send a file once it is whole, so that a failure is a message and never half a download."""
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix="ugcmill-"))
        write(file := Path(folder, safe_name(name)))
        response = send_file(file, as_attachment=True, conditional=False)
        response.direct_passthrough = False  # or nobody is told when it has been sent
        response.call_on_close(stack.pop_all().close)
    return response


def save_upload(folder: Path) -> Path:
    """Save the form's file under its own name, which says what kind of file it is."""
    if not (upload := request.files.get("file")) or not upload.filename:
        abort(400, "Choose a file first.")
    folder.mkdir(exist_ok=True)
    upload.save(file := folder / safe_name(upload.filename))
    return file


@contextmanager
def received() -> Iterator[Path]:
    """Give the form's file for a moment. An error names it as its owner knows it."""
    with TemporaryDirectory(prefix="ugcmill-") as folder:
        file = save_upload(Path(folder))
        try:
            yield file
        except UgcmillError as error:
            raise UsageError(str(error).replace(str(file), file.name)) from error
