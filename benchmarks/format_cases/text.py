"""Twenty text formats: each in words, as a `format:`, and as a parser that does not use it."""

import re


def parse_ipv4(text: str) -> tuple[int, int, int, int]:
    r"""Parse an IPv4 address: four numbers from 0 to 255, separated by dots, in decimal digits
    without a leading zero. Raise ValueError on anything else.

    format: (?P<a>0|[1-9]\d*)\.(?P<b>0|[1-9]\d*)\.(?P<c>0|[1-9]\d*)\.(?P<d>0|[1-9]\d*)
        0 <= a <= 255
        0 <= b <= 255
        0 <= c <= 255
        0 <= d <= 255

    >>> parse_ipv4("10.0.3.77")
    (10, 0, 3, 77)
    """
    parts = text.split(".")
    if len(parts) != 4:
        raise ValueError("not four parts")
    for part in parts:
        if not part.isascii() or not part.isdigit():
            raise ValueError("not a number")
        if part != str(int(part)) or int(part) > 255:
            raise ValueError("not an octet")
    return tuple(map(int, parts))


def is_uuid(text: str) -> bool:
    """Whether it is a valid UUID: groups of 8, 4, 4, 4 and 12 lower-case hex digits, separated
    by hyphens.

    format: [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}

    >>> is_uuid("123e4567-e89b-12d3-a456-426614174000")
    True
    """
    groups = text.split("-")
    if [len(group) for group in groups] != [8, 4, 4, 4, 12]:
        return False
    return all(character in "0123456789abcdef" for character in "".join(groups))


def parse_time(text: str) -> tuple[int, int, int]:
    r"""Parse a time of day in the format HH:MM:SS: hours to 23, minutes and seconds to 59, each
    of two digits, separated by colons. Raise ValueError on anything else.

    format: (?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)
        0 <= hour <= 23
        0 <= minute <= 59
        0 <= second <= 59

    >>> parse_time("09:30:05")
    (9, 30, 5)
    """
    if len(text) != 8 or text[2] != ":" or text[5] != ":":
        raise ValueError("not HH:MM:SS")
    if not text.isascii() or not (text[:2] + text[3:5] + text[6:]).isdigit():
        raise ValueError("not digits")
    hour, minute, second = int(text[:2]), int(text[3:5]), int(text[6:])
    if hour > 23 or minute > 59 or second > 59:
        raise ValueError("out of range")
    return hour, minute, second


def is_package_name(text: str) -> bool:
    """Whether it is a valid package name: ASCII letters, digits, dots, hyphens and underscores,
    beginning and ending with a letter or digit.

    format: [A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?

    >>> is_package_name("zope.interface")
    True
    """
    if len(text) < 1 or not text.isascii():
        return False
    if not text[0].isalnum() or not text[-1].isalnum():
        return False
    return all(character.isalnum() or character in "._-" for character in text)


def is_hex_colour(text: str) -> bool:
    """Whether it is a valid colour: a hash sign followed by 3, 4, 6 or 8 hex digits, in upper
    case or lower case.

    format: #(?:[0-9a-fA-F]{3,4}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})

    >>> is_hex_colour("#1e90FF")
    True
    """
    if not text.startswith("#") or len(text) - 1 not in (3, 4, 6, 8):
        return False
    return all(character in "0123456789abcdefABCDEF" for character in text[1:])


def parse_month(text: str) -> tuple[int, int]:
    r"""Parse a year and month in the format YYYY-MM: four digits from 0001, a hyphen, and two
    digits from 01 to 12. Raise ValueError on anything else.

    format: (?P<year>\d{4})-(?P<month>\d\d)
        1 <= year <= 9999
        1 <= month <= 12

    >>> parse_month("2024-03")
    (2024, 3)
    """
    year, _, month = text.partition("-")
    if len(year) != 4 or len(month) != 2:
        raise ValueError("not YYYY-MM")
    if not text.isascii() or not (year + month).isdigit():
        raise ValueError("not digits")
    if int(year) < 1 or int(month) < 1 or int(month) > 12:
        raise ValueError("out of range")
    return int(year), int(month)


def is_json_number(text: str) -> bool:
    r"""Whether it is a valid JSON number: an optional minus, digits without a leading zero, then
    optionally a dot and digits, then optionally e or E, an optional sign and digits.

    format: -?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?

    >>> is_json_number("-12.5e3")
    True
    """
    number, mark, exponent = text.removeprefix("-").lower().partition("e")
    whole, dot, fraction = number.partition(".")
    if not text.isascii() or not whole.isdigit():
        return False
    if len(whole) > 1 and whole[0] == "0":
        return False
    if dot and not fraction.isdigit():
        return False
    return not mark or (exponent[1:] if exponent[:1] in ("+", "-") else exponent).isdigit()


def is_mac_address(text: str) -> bool:
    """Whether it is a valid MAC address: six pairs of lower-case hex digits, separated by colons.

    format: [0-9a-f]{2}(?::[0-9a-f]{2}){5}

    >>> is_mac_address("00:1a:2b:3c:4d:5e")
    True
    """
    pairs = text.split(":")
    if len(pairs) != 6 or any(len(pair) != 2 for pair in pairs):
        return False
    return all(character in "0123456789abcdef" for character in "".join(pairs))


def parse_clock(text: str) -> tuple[int, int, str]:
    r"""Parse a 12-hour time: two digits from 01 to 12, a colon, two digits to 59, followed by a
    space and AM or PM in upper case. Raise ValueError on anything else.

    format: (?P<hour>\d\d):(?P<minute>\d\d) (?P<half>AM|PM)
        1 <= hour <= 12
        0 <= minute <= 59

    >>> parse_clock("07:45 PM")
    (7, 45, 'PM')
    """
    match = re.fullmatch("([0-9][0-9]):([0-9][0-9]) ([AP]M)", text)
    if not match:
        raise ValueError("not a time")
    hour, minute = int(match[1]), int(match[2])
    if hour < 1 or hour > 12 or minute >= 60:
        raise ValueError("out of range")
    return hour, minute, match[3]


def is_grouped_number(text: str) -> bool:
    r"""Whether it is a valid whole number with its digits in groups of three, separated by commas.
    The first group has one to three digits and no leading zero, unless the number is just 0.

    format: 0|[1-9]\d{0,2}(?:,\d{3})*

    >>> is_grouped_number("12,345,678")
    True
    """
    first, *others = text.split(",")
    if not text.isascii() or not first.isdigit() or len(first) > 3:
        return False
    if first[0] == "0" and len(text) > 1:
        return False
    return all(len(group) == 3 and group.isdigit() for group in others)


def is_identifier(text: str) -> bool:
    r"""Whether it is a valid ASCII identifier: a letter or underscore, followed by any number of
    letters, digits and underscores.

    format: [A-Za-z_]\w*

    >>> is_identifier("_row2")
    True
    """
    if len(text) < 1 or not text.isascii() or text[0].isdigit():
        return False
    return all(character.isalnum() or character == "_" for character in text)


def parse_week_day(text: str) -> tuple[int, int]:
    r"""Parse an ISO week and day: the letter W, two digits from 01 to 53, a hyphen, and one digit
    from 1 to 7. Raise ValueError on anything else.

    format: W(?P<week>\d\d)-(?P<day>\d)
        1 <= week <= 53
        1 <= day <= 7

    >>> parse_week_day("W05-3")
    (5, 3)
    """
    if len(text) != 5 or text[0] != "W" or text[3] != "-":
        raise ValueError("not Www-d")
    if not text.isascii() or not (text[1:3] + text[4]).isdigit():
        raise ValueError("not digits")
    week, day = int(text[1:3]), int(text[4])
    if week < 1 or week > 53 or day < 1 or day > 7:
        raise ValueError("out of range")
    return week, day


def is_base64(text: str) -> bool:
    """Whether it is valid Base64: any number of groups of four from ASCII letters, digits, plus
    and slash. The last group may instead be two of them followed by ==, or three followed by =.

    format: (?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?

    >>> is_base64("aGVsbG8=")
    True
    """
    digits = text.rstrip("=")
    if len(text) % 4 != 0 or len(text) - len(digits) > 2 or not text.isascii():
        return False
    return all(character.isalnum() or character in "+/" for character in digits)


def is_utc_offset(text: str) -> bool:
    r"""Whether it is a valid offset from UTC: a plus or minus, followed by two digits to 23, a
    colon, and two digits to 59. Zero has a plus.

    format: (?!-00:00)[+-](?:[01]\d|2[0-3]):[0-5]\d

    >>> is_utc_offset("-05:30")
    True
    """
    if not re.fullmatch("[+-][0-9][0-9]:[0-9][0-9]", text) or text == "-00:00":
        return False
    return int(text[1:3]) < 24 and int(text[4:]) < 60


def is_hex_literal(text: str) -> bool:
    """Whether it is a valid hex literal of Python: the prefix 0x or 0X, followed by one or more hex
    digits of either case, each of which may have one underscore before it.

    format: 0[xX](?:_?[0-9a-fA-F])+

    >>> is_hex_literal("0xdead_BEEF")
    True
    """
    if text[:2] not in ("0x", "0X") or len(text) < 3:
        return False
    if "__" in text or text[-1] == "_":
        return False
    return all(character in "0123456789abcdefABCDEF_" for character in text[2:])


def is_release(text: str) -> bool:
    r"""Whether it is a valid version: numbers separated by dots, optionally followed by a, b or rc
    and a number. Each number is digits without a leading zero.

    format: (?:0|[1-9]\d*)(?:\.(?:0|[1-9]\d*))*(?:(?:a|b|rc)(?:0|[1-9]\d*))?

    >>> is_release("3.10.0rc2")
    True
    """
    release, *later = re.split("a|b|rc", text)
    if len(later) > 1 or not text.isascii():
        return False
    for number in release.split(".") + later:
        if not number.isdigit() or (len(number) > 1 and number[0] == "0"):
            return False
    return True


def is_uuid4(text: str) -> bool:
    """Whether it is a valid random UUID: groups of 8, 4, 4, 4 and 12 lower-case hex digits,
    separated by hyphens. The third group begins with 4, and the fourth with 8, 9, a or b.

    format: [0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}

    >>> is_uuid4("123e4567-e89b-42d3-a456-426614174000")
    True
    """
    if len(text) != 36 or text.count("-") != 4:
        return False
    if any(text[at] != "-" for at in (8, 13, 18, 23)):
        return False
    if text[14] != "4" or text[19] not in "89ab":
        return False
    return all(character in "0123456789abcdef-" for character in text)


def is_file_mode(text: str) -> bool:
    """Whether it is a valid file mode: the letter d or a hyphen, followed three times by r, w and x
    in lower case, each of which may be a hyphen instead.

    format: [d-](?:[r-][w-][x-]){3}

    >>> is_file_mode("drwxr-x---")
    True
    """
    if len(text) != 10 or text[0] not in "d-":
        return False
    return all(text[1 + at] in ("rwx"[at % 3], "-") for at in range(9))


def is_birthday(text: str) -> bool:
    r"""Whether it is a valid day of a leap year in the format MM-DD: two digits for the month, a
    hyphen, and two digits for a day that this month has.

    format: (?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d)|(?:0[13-9]|1[0-2])-30|(?:0[13578]|1[02])-31

    >>> is_birthday("02-29")
    True
    """
    if not re.fullmatch("[0-9][0-9]-[0-9][0-9]", text):
        return False
    month, day = int(text[:2]), int(text[3:])
    if month < 1 or month > 12 or day < 1:
        return False
    return day <= (29 if month == 2 else 30 if month in (4, 6, 9, 11) else 31)


def is_interface(text: str) -> bool:
    r"""Whether it is a valid IPv4 interface: four numbers to 255 separated by dots, a slash, and a
    prefix length to 32. Each number is digits without a leading zero.

    format: (?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){3}(?P<_last>0|[1-9]\d*)/(?P<_bits>0|[1-9]\d*)
        0 <= _last <= 255
        0 <= _bits <= 32

    >>> is_interface("192.168.0.7/24")
    True
    """
    address, _, bits = text.partition("/")
    octets = address.split(".")
    if len(octets) != 4 or not text.isascii():
        return False
    for number in [*octets, bits]:
        if not number.isdigit() or number != str(int(number)):
            return False
    return int(bits) <= 32 and all(int(octet) < 256 for octet in octets)
