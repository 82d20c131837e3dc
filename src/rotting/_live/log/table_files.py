"""Writing a long table to a file, a part at a time."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from rotting._errors import InputError, quoted
from rotting._words import FORMULA


def check_target(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{quoted(path)} is not a path. Name a .csv or .parquet file.")
    target = Path(path).expanduser()
    if target.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"Cannot tell the form of {quoted(target.name)}. Use .csv or .parquet.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(
            f"Cannot write {target}: its folder is missing or locked. Choose another folder."
        )
    return target


def write_parts(frames: Iterable[pl.DataFrame], target: Path) -> int:
    """At least one frame, and all alike. Returns the count of rows."""
    try:
        # Written beside the target and then moved, so that a failure leaves no part of a file.
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            whole, parts, written = Path(folder, "whole"), list[Path](), 0
            if target.suffix.lower() == ".parquet":
                for frame in frames:
                    parts.append(Path(folder, str(len(parts))))
                    frame.write_parquet(parts[-1], compression="lz4")
                    written += frame.height
                pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(whole)
            else:
                with whole.open("wb") as file:
                    for number, frame in enumerate(frames):
                        _as_text(frame).write_csv(
                            file,
                            include_header=not number,
                            datetime_format="%Y-%m-%dT%H:%M:%S%.6fZ",
                        )
                        written += frame.height
            whole.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror or error}. Choose another folder."
        ) from error
    return written


def _as_text(frame: pl.DataFrame) -> pl.DataFrame:
    """So that a spreadsheet runs no name as a formula. A phone number is none, and must join."""
    frame = frame.with_columns(pl.col("arm").str.replace(FORMULA, "'$1"))
    if frame.schema["person"].is_numeric():
        return frame
    person = pl.col("person").cast(pl.String)
    is_number = person.str.contains(r"^[+-][\d ]+$")
    return frame.with_columns(
        pl.when(is_number).then(person).otherwise(person.str.replace(FORMULA, "'$1"))
    )
