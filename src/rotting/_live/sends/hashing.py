"""`KeyedHash` for a column of texts: BLAKE2b as in RFC 7693, compiled."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rotting._curves import Ints
from rotting._kernels.compiling import compiled, kernel, large_kernel
from rotting._live.log.ids import ADDRESS, KeyedHash

Words = NDArray[np.uint64]
_BLOCK = 128

_START = np.array(
    [
        *(0x6A09E667F3BCC908, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B, 0xA54FF53A5F1D36F1),
        *(0x510E527FADE682D1, 0x9B05688C2B3E6C1F, 0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179),
    ],
    np.uint64,
)
# The order of the message's words in each round, as hexadecimal digits.
_ORDERS = """0123456789abcdef ea489fd61c02b753 b8c052fdae367194 7931dcbe265a40f8 905724afe1bc683d
    2c6a0b834d75fe19 c51fed4a0763928b db7ec13950f4862a 6fe9b308c2d714a5 a2847615fb9e3cd0"""
_ORDER = np.array([[int(digit, 16) for digit in each] for each in _ORDERS.split()], np.uint64)


@kernel
def _turned(word: np.uint64, bits: int) -> np.uint64:
    return (word >> np.uint64(bits)) | (word << np.uint64(64 - bits))


@kernel
def _mix(work: Words, a: int, b: int, c: int, d: int, first: np.uint64, second: np.uint64) -> None:
    for word, far, near in ((first, 32, 24), (second, 16, 63)):
        work[a] += work[b] + word
        work[d] = _turned(work[d] ^ work[a], far)
        work[c] += work[d]
        work[b] = _turned(work[b] ^ work[c], near)


@large_kernel
def _compress(state: Words, message: Words, work: Words, length: int, is_last: bool) -> None:
    for at in range(8):
        work[at], work[8 + at] = state[at], _START[at]
    work[12] ^= np.uint64(length)
    if is_last:
        work[14] = ~work[14]
    for turn in range(12):
        order = _ORDER[turn % 10]
        for step in range(8):  # The columns of a square of 4 by 4, and then its diagonals.
            slant = step // 4
            b, c, d = (step + slant) % 4, (step + 2 * slant) % 4, (step + 3 * slant) % 4
            first, second = message[order[2 * step]], message[order[2 * step + 1]]
            _mix(work, step % 4, 4 + b, 8 + c, 12 + d, first, second)
    for at in range(8):
        state[at] ^= work[at] ^ work[8 + at]


def _hash_each(
    start: Words, key: Words, text: NDArray[np.uint8], ends: Ints, room: Words, hashes: Words
) -> None:
    state, message, work = room[0], room[1], room[2]
    _compress(start, key, work, _BLOCK, False)
    first = 0
    for row, end in enumerate(ends):
        for at in range(8):
            state[at] = start[at]
        for block in range(first, end, _BLOCK):
            stop = min(end, block + _BLOCK)
            for at in range(16):
                message[at] = 0
            for at in range(stop - block):
                message[at >> 3] |= np.uint64(text[block + at]) << np.uint64(8 * (at & 7))
            _compress(state, message, work, _BLOCK + stop - first, stop == end)
        hashes[row], first = max(state[0], np.uint64(1)), end


def hash_column(keyed: KeyedHash, texts: pl.Series) -> Ints:
    """None of the texts is null or empty."""
    if texts.is_empty():
        return np.zeros(0, np.int64)
    if keyed.lowers_addresses and (is_address := texts.str.contains(ADDRESS)).any():
        texts = texts.str.to_lowercase().zip_with(is_address, texts)
    parameters = bytes([8, len(keyed.secret), 1, 1]).ljust(48, b"\0") + keyed.purpose.ljust(
        16, b"\0"
    )
    start = _START ^ np.frombuffer(parameters, "<u8")
    key = np.frombuffer(bytearray(keyed.secret.ljust(_BLOCK, b"\0")), "<u8")
    text = np.frombuffer(texts.str.join("").cast(pl.Binary).item(), np.uint8)
    ends = np.cumsum(texts.str.len_bytes().to_numpy(), dtype=np.int64)
    hashes = np.zeros(len(texts), np.uint64)
    compiled(_hash_each)(start, key, text, ends, np.zeros((3, 16), np.uint64), hashes)
    return hashes.view(np.int64)
