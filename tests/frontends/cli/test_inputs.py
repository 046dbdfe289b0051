"""Questions are about calls that the docstring allows, and the search finds where bodies differ."""

import json

import pytest

from harness import define, suggest_file

IMAGE = "Whether the name ends in .png, .jpg or .webp."
# The signatures, the words, the examples, the bodies in each language, and the call to ask about.
CASES = {
    "pairs": (
        ("(n: int) -> int", "(n: number): number"),
        "Handshakes among n people, one or more.",
        [("4", "6"), ("2", "1")],
        [
            "n * (n - 1) // 2",
            "(n * n - n) // 2",
            "sum(range(n))",
            "len([1 for a in range(n) for b in range(a)])",
        ],
        [
            "(n * (n - 1)) / 2",
            "(n * n - n) / 2",
            "Array.from({ length: n }, (_, a) => a).reduce((a, b) => a + b, 0)",
            "Array.from({ length: n }).flatMap((_, a) => Array(a).fill(1)).length",
        ],
        None,
    ),
    "hour": (
        ("(clock: str) -> int", "(clock: string): number"),
        "The hour of a time written HH:MM.",
        [("'09:30'", "9"), ("'23:05'", "23")],
        [
            "int(clock[:2])",
            "int(clock[:-3])",
            "int(clock.split(':')[0])",
            "int(clock[0]) * 10 + int(clock[1])",
        ],
        [
            "Number(clock.slice(0, 2))",
            "Number(clock.slice(0, -3))",
            "Number(clock.split(':')[0])",
            "Number(clock[0]) * 10 + Number(clock[1])",
        ],
        None,
    ),
    "best": (
        ("(scores: list[int]) -> int", "(scores: number[]): number"),
        "The top score of a non-empty list in falling order.",
        [("[9, 4, 1]", "9"), ("[5, 2]", "5")],
        ["scores[0]", "max(scores)", "sorted(scores)[-1]", "next(iter(scores))"],
        [
            "scores[0]",
            "Math.max(...scores)",
            "scores.toSorted((a, b) => a - b).at(-1)",
            "scores.values().next().value",
        ],
        None,
    ),
    "shipping": (
        ("(total)", "(total)"),
        "Large orders ship free.",
        [("100", "499"), ("80000", "0")],
        [
            *(f"0 if total {sign} 7350 else 499" for sign in (">", ">=")),
            *(f"499 if total {sign} 7350 else 0" for sign in ("<=", "<")),
        ],
        [
            "total > 7350 ? 0 : 499",
            "(total >= 7350 ? 0 : 1) * 499",
            "Number(total <= 7350) * 499",
            "total < 7350 ? 499 : 0",
        ],
        "shipping(7350)",
    ),
    "is_image": (
        ("(name)", "(name)"),
        IMAGE,
        [("'a.png'", "True"), ("'a.txt'", "False")],
        [
            "name.endswith(('.png', '.jpg'))",
            "name.endswith('.png') or name.endswith('.jpg')",
            "name[-4:] in ('.png', '.jpg')",
            "name.endswith(('.png', '.jpg', '.webp'))",
        ],
        [
            "/\\.(png|jpg)$/.test(name)",
            "name.endsWith('.png') || name.endsWith('.jpg')",
            "['.png', '.jpg'].includes(name.slice(-4))",
            "/\\.(png|jpg|webp)$/.test(name)",
        ],
        "is_image('a.webp')",
    ),
}


@pytest.mark.parametrize("suffix", ["py", "ts"])
@pytest.mark.parametrize("name", CASES)
def test_it_asks_only_where_the_docstring_applies_and_bodies_differ(name, suffix, tmp_path):
    signatures, words, examples, python, typescript, asked = CASES[name]
    if suffix == "py":
        steps = "".join(f"    >>> {name}({given})\n    {result}\n" for given, result in examples)
        text = f'def {name}{signatures[0]}:\n    """{words}\n\n{steps}    """\n'
        candidates = define(name + signatures[0], *(f"return {body}" for body in python))
    else:
        tags = "".join(f" * @example {name}({g}) // => {r.lower()}\n" for g, r in examples)
        head = f"function {name}{signatures[1]}"
        text = f"/**\n * {words}\n{tags} */\nexport {head} {{}}\n"
        candidates = [f"{head} {{ return {body}; }}" for body in typescript]
    (path := tmp_path / f"m.{suffix}").write_text(text)
    report = json.loads(suggest_file(path, candidates, "--json").stdout)
    if asked:
        assert (report["verdict"], report["question"]["call"].replace('"', "'")) == ("ask", asked)
    else:
        assert (report["verdict"], report["checks"]["agreeing"]) == ("suggest", 4)
