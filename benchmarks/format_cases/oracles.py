"""What independent libraries make of each format. Each raises on what it refuses."""

import base64
import io
import json
import stat
import struct
import wave
from datetime import date, time
from ipaddress import IPv4Address, IPv4Interface
from time import strftime, strptime
from uuid import UUID

import dpkt
from matplotlib.colors import is_color_like
from packaging.utils import canonicalize_name
from packaging.version import Version
from PIL.PngImagePlugin import ChunkStream
from scapy.layers.l2 import GRE
from scapy.layers.vxlan import VXLAN

_MODES = {stat.filemode(kind | m) for kind in (stat.S_IFREG, stat.S_IFDIR) for m in range(0o1000)}


def _spelled_so(text, spelling, *fields):
    """A library reads more than one spelling, and writes only the strict one."""
    if text != spelling:
        raise ValueError(text)
    return fields or True


def _time(text):
    read = time.fromisoformat(text)
    return _spelled_so(text, f"{read:%H:%M:%S}", read.hour, read.minute, read.second)


def _month(text):
    read = date.fromisoformat(f"{text}-01")
    return _spelled_so(text, read.isoformat()[:7], read.year, read.month)


def _clock(text):
    read = strptime(text, "%I:%M %p")
    fields = (read.tm_hour - 1) % 12 + 1, read.tm_min, strftime("%p", read)
    return _spelled_so(text, strftime("%I:%M %p", read), *fields)


def _week_day(text):
    year, week, day = date.fromisoformat(f"2020-{text}").isocalendar()
    return _spelled_so(f"2020-{text}", f"{year}-W{week:02}-{day}", week, day)


def _release(text):
    read = Version(text)
    return str(read) == text and not (read.epoch or read.local or "post" in text or "dev" in text)


TEXT = {
    "parse_ipv4": lambda text: tuple(IPv4Address(text).packed),
    "is_uuid": lambda text: str(UUID(text)) == text,
    "parse_time": _time,
    "is_package_name": lambda text: bool(canonicalize_name(text, validate=True)),
    "is_hex_colour": lambda text: text.startswith("#") and is_color_like(text),
    "parse_month": _month,
    "is_json_number": lambda text: (
        text == text.strip() and type(json.loads(text, parse_constant=str)) in (int, float)
    ),
    "is_mac_address": lambda text: (
        bytes.fromhex(text.replace(":", "")).hex(":") == text and len(text) == 17
    ),
    "parse_clock": _clock,
    "is_grouped_number": lambda text: f"{abs(int(text.replace(',', ''))):,}" == text,
    "is_identifier": lambda text: text.isascii() and text.isidentifier(),
    "parse_week_day": _week_day,
    "is_base64": lambda text: base64.b64decode(text, validate=True) is not None,
    "is_utc_offset": lambda text: (
        time.fromisoformat(f"00:00{text}").isoformat()[8:14] == text != ""
    ),
    "is_hex_literal": lambda text: (
        text[:2] in ("0x", "0X") and text.isascii() and text == text.strip() and int(text, 0) >= 0
    ),
    "is_release": _release,
    "is_uuid4": lambda text: str(UUID(text)) == text and UUID(text).version == 4,
    "is_file_mode": _MODES.__contains__,
    "is_birthday": lambda text: date.fromisoformat(f"2000-{text}").isoformat()[5:] == text,
    "is_interface": lambda text: str(IPv4Interface(text)) == text,
}


def _udp(data):
    read = dpkt.udp.UDP(data)
    return read.sport, read.dport, read.ulen, read.sum, read.data


def _echo(data):
    read = dpkt.icmp.ICMP(data)
    return read.type, read.sum, read.echo.id, read.echo.seq, read.echo.data


def _vxlan(data):
    read = VXLAN()
    frame = read.do_dissect(data)
    return read.fields["vni"], frame


class _Ip(dpkt.ip.IP):
    """It leaves the payload as bytes."""

    _protosw = frozendict()


def _ipv4(data):
    read = _Ip(data)
    header = read.hl, read.tos, read.len, read.id, read.rf << 2 | read.df << 1 | read.mf
    header += read.offset, read.ttl, read.p, read.sum
    return *header, read.src, read.dst, read.opts, read.data


def _chunk(data):
    kind, _, length = ChunkStream(file := io.BytesIO(data)).read()
    return kind, file.read(length), *struct.unpack(">I", file.read(4))


def _arp(data):
    read = dpkt.arp.ARP(data)
    return read.op, read.sha, read.spa, read.tha, read.tpa


def _tcp(data):
    read = dpkt.tcp.TCP(data)
    header = read.sport, read.dport, read.seq, read.ack, read.off, read.flags
    return *header, read.win, read.sum, read.urp, read.opts, read.data


def _gre(data):
    read = GRE()
    payload = read.do_dissect(data)
    return (
        read.fields["proto"],
        *map(read.fields.get, ("chksum", "key", "sequence_number")),
        payload,
    )


def _rtp(data):
    read = dpkt.rtp.RTP(data)
    contributors = [number for (number,) in struct.iter_unpack(">I", read.csrc)]
    return read.m, read.pt, read.seq, read.ts, read.ssrc, contributors, read.data


def _wav(data):
    """It tells the width of a sample in bytes, so that is what is compared."""
    with wave.open(io.BytesIO(data)) as read:
        samples = read.readframes(len(data))
        return read.getnchannels(), read.getframerate(), read.getsampwidth(), samples


BINARY = {
    "parse_udp": _udp,
    "parse_echo": _echo,
    "parse_vxlan": _vxlan,
    "parse_ipv4_packet": _ipv4,
    "parse_png_chunk": _chunk,
    "parse_arp": _arp,
    "parse_tcp": _tcp,
    "parse_gre": _gre,
    "parse_rtp": _rtp,
    "parse_wav": _wav,
}
