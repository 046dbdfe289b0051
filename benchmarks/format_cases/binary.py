"""Ten binary formats: each in words, as a `format:`, and as a parser that does not use it."""

import struct
from typing import NamedTuple


class Udp(NamedTuple):
    source: int
    destination: int
    length: int
    checksum: int
    payload: bytes


def parse_udp(data: bytes) -> Udp:
    r"""Parse a UDP datagram. The header has four big-endian 16-bit fields: source, destination,
    length and checksum. The length counts the header and the payload, which is all the rest.
    Raise ValueError if it is malformed.

    format:
        source: u16
        destination: u16
        length: u16
        checksum: u16
        payload: bytes[length - 8]

    >>> tuple(parse_udp(b"\x005\x04\x01\x00\n\x00\x00hi"))
    (53, 1025, 10, 0, b'hi')
    """
    if len(data) < 8:
        raise ValueError("too short")
    source, destination, length, checksum = struct.unpack(">HHHH", data[:8])
    if length != len(data):
        raise ValueError("wrong length")
    return Udp(source, destination, length, checksum, data[8:])


class Echo(NamedTuple):
    kind: int
    checksum: int
    identifier: int
    sequence: int
    payload: bytes


def parse_echo(data: bytes) -> Echo:
    r"""Parse an ICMP echo: an 8-bit kind, which is 0 or 8; an 8-bit code, which is 0; then the
    big-endian 16-bit fields checksum, identifier and sequence. The payload is all the rest.
    Raise ValueError if it is malformed.

    format:
        kind: u8
        assert kind in (0, 8)
        _code: u8 = 0
        checksum: u16
        identifier: u16
        sequence: u16
        payload: bytes

    >>> tuple(parse_echo(b"\x08\x00\x00\x00\x00\x07\x00\x01hi"))
    (8, 0, 7, 1, b'hi')
    """
    if len(data) < 8:
        raise ValueError("too short")
    if data[0] not in (0, 8) or data[1] != 0:
        raise ValueError("not an echo")
    return Echo(data[0], *struct.unpack(">HHH", data[2:8]), data[8:])


class Vxlan(NamedTuple):
    network: int
    frame: bytes


def parse_vxlan(data: bytes) -> Vxlan:
    r"""Parse a VXLAN header: 8 bits of flags, of which 0x08 must be set; 24 reserved bits; a
    big-endian 24-bit network; and 8 reserved bits. Other flags and reserved bits are ignored. The
    frame is all the rest. Raise ValueError if it is malformed.

    format:
        _flags: u8
        assert _flags & 0x08
        _reserved: u24
        network: u24
        _spare: u8
        frame: bytes

    >>> tuple(parse_vxlan(b"\x08\x00\x00\x00\x00\x01\x02\x00hi"))
    (258, b'hi')
    """
    if len(data) < 8:
        raise ValueError("too short")
    if not data[0] & 8:
        raise ValueError("no network")
    return Vxlan(int.from_bytes(data[4:7], "big"), data[8:])


class Ipv4(NamedTuple):
    words: int
    service: int
    length: int
    identifier: int
    flags: int
    fragment: int
    ttl: int
    protocol: int
    checksum: int
    source: bytes
    destination: bytes
    options: bytes
    payload: bytes


def parse_ipv4_packet(data: bytes) -> Ipv4:
    r"""Parse an IPv4 packet, big-endian: a 4-bit version, which is 4; the header's size in 4-byte
    words, in 4 bits and at least 5; 8 bits of service; the whole packet's length and an identifier,
    16 bits each; 3 bits of flags; a 13-bit fragment; ttl and protocol, 8 bits each; a 16-bit
    checksum; source and destination, 4 bytes each; options to the header's end; and the payload.
    Raise ValueError if it is malformed.

    format:
        _version: u4 = 4
        words: u4
        assert words >= 5
        service: u8
        length: u16
        identifier: u16
        flags: u3
        fragment: u13
        ttl: u8
        protocol: u8
        checksum: u16
        source: bytes[4]
        destination: bytes[4]
        options: bytes[words * 4 - 20]
        payload: bytes[length - words * 4]

    >>> parse_ipv4_packet(b"E\x00\x00\x16abcd@\xfdefABCDEFGHhi").payload
    b'hi'
    """
    if len(data) < 20:
        raise ValueError("too short")
    first, service, length, identifier, place, *rest = struct.unpack(">BBHHHBBH4s4s", data[:20])
    words = first & 15
    if first >> 4 != 4 or words < 5:
        raise ValueError("bad first byte")
    if length != len(data) or length < words * 4:
        raise ValueError("wrong length")
    options, payload = data[20 : words * 4], data[words * 4 :]
    flags, fragment = place >> 13, place & 8191
    return Ipv4(words, service, length, identifier, flags, fragment, *rest, options, payload)


class Chunk(NamedTuple):
    kind: bytes
    content: bytes
    crc: int


def parse_png_chunk(data: bytes) -> Chunk:
    r"""Parse one PNG chunk: a big-endian 32-bit length, 4 bytes of kind, that many bytes of
    content, and a 32-bit crc, which is not checked. Nothing follows. Raise ValueError if it is
    malformed.

    format:
        _length: u32
        kind: bytes[4]
        content: bytes[_length]
        crc: u32

    >>> tuple(parse_png_chunk(b"\x00\x00\x00\x02tEXthi\x00\x00\x01\x00"))
    (b'tEXt', b'hi', 256)
    """
    if len(data) != int.from_bytes(data[:4], "big") + 12:
        raise ValueError("wrong length")
    return Chunk(data[4:8], data[8:-4], int.from_bytes(data[-4:], "big"))


class Arp(NamedTuple):
    operation: int
    sender: bytes
    sender_address: bytes
    target: bytes
    target_address: bytes


def parse_arp(data: bytes) -> Arp:
    r"""Parse an ARP packet, big-endian: a 16-bit hardware type, which is 1; a 16-bit protocol,
    which is 0x0800; two 8-bit sizes, which are 6 and 4; a 16-bit operation, 1 or 2; then sender
    (6 bytes), sender_address (4), target (6) and target_address (4). Padding may follow. Raise
    ValueError if it is malformed.

    format:
        _hardware: u16 = 1
        _protocol: u16 = 0x0800
        _hardware_size: u8 = 6
        _protocol_size: u8 = 4
        operation: u16
        assert 1 <= operation <= 2
        sender: bytes[6]
        sender_address: bytes[4]
        target: bytes[6]
        target_address: bytes[4]
        _padding: bytes

    >>> parse_arp(b"\x00\x01\x08\x00\x06\x04\x00\x02senderABCDtargetEFGH").target
    b'target'
    """
    if len(data) < 28:
        raise ValueError("too short")
    hardware, protocol, hardware_size, protocol_size, operation = struct.unpack(">HHBBH", data[:8])
    if hardware != 1 or protocol != 2048 or hardware_size != 6 or protocol_size != 4:
        raise ValueError("not IPv4 over Ethernet")
    if operation < 1 or operation > 2:
        raise ValueError("bad operation")
    return Arp(operation, data[8:14], data[14:18], data[18:24], data[24:28])


class Tcp(NamedTuple):
    source: int
    destination: int
    sequence: int
    acknowledged: int
    words: int
    flags: int
    window: int
    checksum: int
    urgent: int
    options: bytes
    payload: bytes


def parse_tcp(data: bytes) -> Tcp:
    r"""Parse a TCP segment, big-endian: source and destination, 16 bits each; sequence and
    acknowledged, 32 bits each; the header's size in 4-byte words, in 4 bits and at least 5; 3
    ignored bits; 9 bits of flags; window, checksum and urgent, 16 bits each; options to the
    header's end; and the payload. Raise ValueError if it is malformed.

    format:
        source: u16
        destination: u16
        sequence: u32
        acknowledged: u32
        words: u4
        assert words >= 5
        _reserved: u3
        flags: u9
        window: u16
        checksum: u16
        urgent: u16
        options: bytes[words * 4 - 20]
        payload: bytes

    >>> parse_tcp(b"abcdefghijklP\x02mnopqrhi").payload
    b'hi'
    """
    if len(data) < 20:
        raise ValueError("too short")
    *numbers, control, window, checksum, urgent = struct.unpack(">HHIIHHHH", data[:20])
    words = control >> 12
    if words < 5 or words * 4 > len(data):
        raise ValueError("bad size")
    options, payload = data[20 : words * 4], data[words * 4 :]
    return Tcp(*numbers, words, control & 511, window, checksum, urgent, options, payload)


class Gre(NamedTuple):
    protocol: int
    checksum: int | None
    key: int | None
    sequence: int | None
    payload: bytes


def parse_gre(data: bytes) -> Gre:
    r"""Parse a GRE header, big-endian: a bit for the checksum, a zero bit, a bit for the key, a bit
    for the sequence, 9 ignored bits, and a 3-bit version, which is 0; a 16-bit protocol; then, each
    only if its bit is set, a 16-bit checksum with 16 ignored bits, a 32-bit key and a 32-bit
    sequence. The payload is all the rest. Raise ValueError if it is malformed.

    format:
        _has_checksum: u1
        _routing: u1 = 0
        _has_key: u1
        _has_sequence: u1
        _reserved: u9
        _version: u3 = 0
        protocol: u16
        if _has_checksum:
            checksum: u16
            _spare: u16
        if _has_key:
            key: u32
        if _has_sequence:
            sequence: u32
        payload: bytes

    >>> tuple(parse_gre(b" \x00\x00\x01\x00\x00\x00\x07hi"))
    (1, None, 7, None, b'hi')
    """
    if len(data) < 4:
        raise ValueError("too short")
    if data[0] & 64 or data[1] & 7:
        raise ValueError("not plain GRE")
    at, parts = 4, []
    for bit, size in ((128, 2), (32, 4), (16, 4)):
        parts.append(int.from_bytes(data[at : at + size], "big") if data[0] & bit else None)
        at += 4 if data[0] & bit else 0
    if at > len(data):
        raise ValueError("too short")
    return Gre(int.from_bytes(data[2:4], "big"), *parts, data[at:])


class Rtp(NamedTuple):
    marker: int
    kind: int
    sequence: int
    timestamp: int
    source: int
    contributors: list[int]
    payload: bytes


def parse_rtp(data: bytes) -> Rtp:
    r"""Parse an RTP header, big-endian: a 2-bit version, which is 2; 2 ignored bits; a 4-bit count;
    a 1-bit marker; a 7-bit kind; a 16-bit sequence; timestamp and source, 32 bits each; and as many
    32-bit contributors as the count says. The payload is all the rest. Raise ValueError if it is
    malformed.

    format:
        _version: u2 = 2
        _options: u2
        _count: u4
        marker: u1
        kind: u7
        sequence: u16
        timestamp: u32
        source: u32
        contributors: u32[_count]
        payload: bytes

    >>> parse_rtp(b"\x81abcdefghijk\x00\x00\x00\x07hi").contributors
    [7]
    """
    if len(data) < 12 or data[0] >> 6 != 2:
        raise ValueError("not RTP")
    end = 12 + 4 * (data[0] & 15)
    if end > len(data):
        raise ValueError("too short")
    contributors = [int.from_bytes(data[at : at + 4], "big") for at in range(12, end, 4)]
    numbers = struct.unpack(">HII", data[2:12])
    return Rtp(data[1] >> 7, data[1] & 127, *numbers, contributors, data[end:])


class Wav(NamedTuple):
    channels: int
    rate: int
    bits: int
    samples: bytes


def parse_wav(data: bytes) -> Wav:
    r"""Parse a plain WAV file, little-endian: the magic RIFF; a 32-bit size of all that follows it;
    the 8 bytes "WAVEfmt "; a 32-bit 16; a 16-bit 1; 16-bit channels, at least 1; a 32-bit rate; 6
    ignored bytes; 16-bit bits, at least 1; the magic data; and a 32-bit size of the samples, which
    end the file. Raise ValueError if it is malformed.

    format:
        _riff: bytes[4] = b"RIFF"
        _size: u32le
        assert _size == len(data) - 8
        _wave: bytes[8] = b"WAVEfmt "
        _header: u32le = 16
        _encoding: u16le = 1
        channels: u16le
        assert channels >= 1
        rate: u32le
        _derived: bytes[6]
        bits: u16le
        assert bits >= 1
        _data: bytes[4] = b"data"
        _length: u32le
        samples: bytes[_length]

    >>> parse_wav(b"RIFF&\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0@\x1f\0\0abcdef\x08\0data\2\0\0\0hi").rate
    8000
    """
    if len(data) < 44:
        raise ValueError("too short")
    if data[:4] != b"RIFF" or data[8:16] != b"WAVEfmt " or data[36:40] != b"data":
        raise ValueError("not WAV")
    size, header, encoding, channels, rate, bits, length = struct.unpack(
        "<4xI8xIHHI6xH4xI", data[:44]
    )
    if header != 16 or encoding != 1 or channels < 1 or bits < 1:
        raise ValueError("not plain")
    if size != len(data) - 8 or length != len(data) - 44:
        raise ValueError("wrong size")
    return Wav(channels, rate, bits, data[44:])
