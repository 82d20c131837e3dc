import io
import sys

import pytest

from rotting._cli import main


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [
        ("cp1252", "-31% × 2, sigma <= ½, café \\u590f"),
        ("ascii", "-31% x 2, sigma <= 1/2, cafe \\u590f"),
        ("utf-8", "−31% × 2, σ ≤ ½, café 夏"),
    ],
)
@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_pipe_in_a_code_page_loses_no_sign(encoding, expected, stream, monkeypatch):
    monkeypatch.setattr(sys, stream, pipe := io.TextIOWrapper(io.BytesIO(), encoding))
    with pytest.raises(SystemExit):
        main(["--version"])
    print("−31% × 2, σ ≤ ½, café 夏", file=pipe, flush=True)
    assert pipe.buffer.getvalue().decode(encoding).splitlines()[-1] == expected
