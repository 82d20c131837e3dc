"""The files that a browser sends, within limits, and the example."""

import io
from dataclasses import dataclass, field
from pathlib import Path

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile

from rotting._app.memory import MOST_REMEMBERED, Remembered
from rotting._errors import InputError
from rotting._tables.sources import MAX_BYTES

MOST_FILES = 100
TOO_LARGE = (
    f"That is over the limit of {MAX_BYTES // 10**6} MB for one upload. "
    "Export fewer days, campaigns or columns."
)
TOO_MANY = f"That is over the limit of {MOST_FILES} files. Export more days in each file."
_BYTES_AROUND_THE_FILES = 10**6
_EXAMPLE = "simulated-ads.csv"


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes = field(repr=False)
    is_simulated: bool = False

    def open(self) -> io.BytesIO:
        file = io.BytesIO(self.content)
        file.name = self.name
        return file


def announced_size(request: Request) -> int:
    """Browsers always give the length, and the server reads no further than that."""
    length = request.headers.get("content-length")
    if length is None:
        raise InputError("The upload did not give its size. Send it from the app's page.")
    if int(length) > MAX_BYTES + _BYTES_AROUND_THE_FILES:
        raise HTTPException(413, TOO_LARGE)
    return int(length)


async def receive(request: Request) -> tuple[list[Upload], list[Remembered]]:
    """The files, and the choices that the browser remembers."""
    async with request.form(max_fields=MOST_REMEMBERED + 2) as form:
        if "example" in form:
            return [example()], []
        files = [f for f in form.getlist("exports") if isinstance(f, UploadFile) and f.filename]
        if not files:
            raise InputError("No file came. Choose an export, or try the example.")
        if len(files) > MOST_FILES:
            raise HTTPException(413, TOO_MANY)
        return (
            [Upload(str(file.filename), await file.read()) for file in files],
            [Remembered.from_line(str(line)) for line in form.getlist("remembered")],
        )


def example() -> Upload:
    here = Path(__file__).parent
    # A wheel has a copy of the clone's file.
    folder = here if (here / _EXAMPLE).exists() else here.parents[2] / "examples"
    return Upload(_EXAMPLE, (folder / _EXAMPLE).read_bytes(), is_simulated=True)
