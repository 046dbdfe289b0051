"""Try `candor suggest examples/formats.py --model none --function parse_time`, and the others."""

from dataclasses import dataclass


def parse_time(text: str) -> tuple[int, int, int | None]:
    r"""A time of day, with or without its seconds.

    format: (?P<hour>\d\d):(?P<minute>\d\d)(?::(?P<second>\d\d))?
        0 <= hour <= 23
        0 <= minute <= 59
        0 <= second <= 59
    """


@dataclass
class Frame:
    is_last: bool
    kind: int
    readings: list[int] | None
    message: bytes | None


def parse_frame(data: bytes) -> Frame:
    """A sensor's frame, which holds either readings or a message.

    format:
        _magic: bytes[2] = b"SF"
        is_last: u1
        kind: u7
        match kind:
            case 1:
                count: u8
                assert 1 <= count <= 16
                readings: i16le[count]
            case 2:
                length: u16
                message: bytes[length]
    """


def is_colour(text: str) -> bool:
    """Whether it is a valid colour: a hash sign followed by three or six hex digits, in
    upper case or lower case.

    There is no format here yet, so this one needs a model.

    >>> is_colour("#0aF")
    True
    """


def parse_udp(data: bytes) -> tuple[int, int, int, int, bytes]:
    """`candor check examples/formats.py --model none` finds the bound that this one lacks.

    format:
        source: u16
        destination: u16
        length: u16
        assert length >= 8
        checksum: u16
        payload: bytes[length - 8]
    """
    source, destination, length, checksum = (int.from_bytes(data[n : n + 2]) for n in (0, 2, 4, 6))
    if length != len(data):
        raise ValueError("wrong length")
    return source, destination, length, checksum, data[8:]
