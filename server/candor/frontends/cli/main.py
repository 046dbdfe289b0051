"""Parse the command line. Each command's imports wait until it is chosen."""

import argparse
import io
import logging
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from candor import __version__
from candor.core.errors import CancelledError, CandorError
from candor.core.settings import PUBLIC_SETTINGS, load_settings, variable_name

_INTERRUPTED = 130
_LARGEST_COUNT = 100_000


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="candor", description="Write a function only when it can be backed up."
    )
    parser.add_argument("--version", action="version", version=f"candor {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    suggest = commands.add_parser("suggest", help="write a function, or every stub in a file")
    suggest.add_argument("file", type=Path, metavar="FILE")
    suggest.add_argument("--function", metavar="NAME", help="f, Class.method or outer.inner")
    suggest.add_argument("--write", action="store_true", help="save what is suggested")
    suggest.add_argument("--force", action="store_true", help="replace a real body")
    suggest.add_argument("--json", action="store_true", help="print one JSON object a function")
    suggest.add_argument("--no-input", action="store_true", help="never wait for an answer")
    suggest.add_argument(
        "--review", action="store_true", help="ask if each suggestion's rows of behaviour are right"
    )
    suggest.add_argument(
        "--candidates", type=Path, metavar="FILE", help="judge this JSON list; - is stdin"
    )
    suggest.add_argument("--trace", action="store_true", help="show every attempt")
    check = commands.add_parser("check", help="judge functions that exist already")
    check.add_argument("paths", type=Path, nargs="*", metavar="PATH", help="files and folders")
    check.add_argument("--function", metavar="NAME", help="only this one")
    check.add_argument(
        "--changed",
        nargs="?",
        const="HEAD",
        metavar="REVISION",
        help="only what differs from it, or from HEAD",
    )
    check.add_argument("--hook", action="store_true", help="run as a hook of pre-commit")
    check.add_argument(
        "--candidates", type=Path, metavar="FILE", help="compare with this JSON list of definitions"
    )
    check.add_argument("--all", action="store_true", help="list every function, not only findings")
    check.add_argument("--baseline", type=Path, metavar="FILE", help="accept the findings in it")
    check.add_argument(
        "--update-baseline", action="store_true", help="write today's findings there"
    )
    check.add_argument("--no-cache", action="store_true", help="judge every function afresh")
    check.add_argument("--jobs", type=_count, metavar="N", help="processes, default one a core")
    form = check.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON object a function")
    form.add_argument("--sarif", action="store_true", help="print a SARIF 2.1.0 log")
    diff = commands.add_parser("diff", help="show what a change does to behaviour")
    diff.add_argument(
        "revision", nargs="?", default="HEAD", metavar="REVISION", help="compare with it, or HEAD"
    )
    diff.add_argument(
        "--paths", type=Path, nargs="+", action="extend", metavar="PATH", help="only under these"
    )
    diff.add_argument("--staged", action="store_true", help="take the index, not the work tree")
    form = diff.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON object a function")
    form.add_argument("--sarif", action="store_true", help="print a SARIF 2.1.0 log")
    improve = commands.add_parser("improve", help="search for a better body")
    improve.add_argument("file", type=Path, metavar="FILE")
    improve.add_argument("--function", metavar="NAME", required=True, help="the one to improve")
    goal = improve.add_mutually_exclusive_group(required=True)
    goal.add_argument("--objective", metavar="FILE::FUNCTION", help="a function that scores it")
    goal.add_argument("--tests", type=Path, metavar="PATH", help="pass more of these tests")
    improve.add_argument("--minimize", action="store_true", help="a lower score is better")
    improve.add_argument(
        "--evaluations", type=_count, default=30, metavar="N", help="candidates to try, default 30"
    )
    improve.add_argument("--write", action="store_true", help="save the best, if it is better")
    improve.add_argument("--json", action="store_true", help="print one JSON object")
    improve.add_argument("--trace", action="store_true", help="show every attempt")
    calibrate = commands.add_parser("calibrate", help="certify a model and print its report")
    tasks = calibrate.add_mutually_exclusive_group()
    tasks.add_argument("--tasks", type=Path, metavar="FILE", help="default: Candor's own tasks")
    tasks.add_argument("--repo", type=Path, metavar="PATH", help="use this project's functions")
    calibrate.add_argument("--limit", type=_count, metavar="N", help="take at most this many")
    calibrate.add_argument("--report", type=Path, metavar="FILE", help="write the HTML report here")
    for command in (check, calibrate):
        command.add_argument("--cluster", default="", metavar="ADDRESS", help="a Dask scheduler")
    serve = commands.add_parser("serve", help="run the language server on stdio")
    # Editors' client libraries add this.
    serve.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)
    mcp = commands.add_parser("mcp", help="serve agents over the Model Context Protocol on stdio")
    doctor = commands.add_parser("doctor", help="check the model, sandbox and interpreter")
    for command in (suggest, check, diff, improve, calibrate, serve, mcp, doctor):
        group = command.add_argument_group("settings")
        for setting in PUBLIC_SETTINGS:
            default = f", default {setting.default}" if setting.default != "" else ""
            group.add_argument(
                "--" + setting.name.replace("_", "-"),
                help=f"{setting.metadata['meaning']} [{variable_name(setting.name)}{default}]",
                **({"nargs": "?", "const": "true"} if setting.type is bool else {}),  # type: ignore[arg-type]
            )
    return parser


def _count(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) <= _LARGEST_COUNT):
        raise argparse.ArgumentTypeError(f"give a whole number from 1 to {_LARGEST_COUNT:,}")
    return int(text)


def main() -> NoReturn:
    arguments = build_parser().parse_args()
    logging.basicConfig(format="candor: %(message)s")
    # It warns of every cancellation that arrives after the answer.
    logging.getLogger("pygls").setLevel(logging.ERROR)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = _run(arguments)
    except CandorError as error:
        print(f"candor: {error}", file=sys.stderr)
        status = error.exit_status
    except KeyboardInterrupt, CancelledError:
        status = _INTERRUPTED
    except BrokenPipeError:
        os._exit(_INTERRUPTED)
    sys.exit(status)


def _run(arguments: argparse.Namespace) -> int:
    if arguments.command == "serve":
        from candor.frontends.lsp.server import serve

        return serve(vars(arguments))
    if arguments.command == "mcp":
        from candor.frontends.mcp.server import serve

        return serve(vars(arguments))
    if arguments.command == "doctor":
        from candor.frontends.cli.doctor import doctor

        return doctor(load_settings(vars(arguments), Path("pyproject.toml")))
    if arguments.command == "check":
        from candor.frontends.cli.check import check

        return check(arguments, load_settings(vars(arguments)))
    if arguments.command == "diff":
        from candor.frontends.cli.diff import diff

        return diff(arguments, load_settings(vars(arguments), Path("pyproject.toml")))
    if arguments.command == "calibrate":
        from candor.frontends.cli.calibrate import calibrate

        return calibrate(
            arguments, load_settings(vars(arguments), (arguments.repo or Path()) / "_")
        )
    if arguments.command == "improve":
        from candor.frontends.cli.improve import improve

        return improve(arguments, load_settings(vars(arguments), arguments.file))
    from candor.frontends.cli.suggest import SuggestCommand

    return SuggestCommand(arguments, load_settings(vars(arguments), arguments.file)).run()
