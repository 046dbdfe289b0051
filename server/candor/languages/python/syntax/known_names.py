"""Standard-library names that people and models use without importing them."""

_MODULES = """array asyncio base64 binascii bisect calendar cmath codecs collections contextlib copy
csv dataclasses datetime decimal difflib enum fnmatch fractions functools glob hashlib heapq html io
ipaddress itertools json logging math operator os pathlib random re secrets shlex shutil statistics
string struct sys tempfile textwrap time typing unicodedata uuid zlib"""
_MEMBERS = {
    "bisect": "bisect_left bisect_right insort",
    "collections": "ChainMap Counter OrderedDict defaultdict deque namedtuple",
    "collections.abc": "Callable Generator Hashable Iterable Iterator Mapping Sequence",
    "copy": "deepcopy",
    "dataclasses": "dataclass",
    "datetime": "timedelta timezone",
    "decimal": "Decimal ROUND_HALF_UP",
    "fractions": "Fraction",
    "functools": "cmp_to_key lru_cache partial reduce wraps",
    "heapq": "heapify heappop heappush nlargest nsmallest",
    "itertools": "accumulate chain combinations groupby islice permutations zip_longest",
    "math": "ceil cos factorial floor gcd hypot inf isclose isqrt log2 log10 nan pi sin sqrt tan",
    "operator": "attrgetter itemgetter",
    "pathlib": "Path",
    "typing": "Any Dict FrozenSet List Literal Optional Set Tuple Union",
}

KNOWN_IMPORTS = {module: f"import {module}" for module in _MODULES.split()} | {
    name: f"from {module} import {name}"
    for module, names in _MEMBERS.items()
    for name in names.split()
}
# What an example or a test may also take for granted.
PROBE_FALLBACKS = KNOWN_IMPORTS | {
    "true": "true = True",
    "false": "false = False",
    "null": "null = None",
    **{name: f"import {name}" for name in ("doctest", "pytest", "types")},
    "date": "from datetime import date",
}
