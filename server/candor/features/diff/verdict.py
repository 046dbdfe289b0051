"""Compare one function's two versions, and say what that showed."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

from candor.core.difference import Cause, Difference, Witness
from candor.core.errors import CannotRunError, InputError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Probe
from candor.core.text import count, shorten
from candor.decision.pool import CandidatePool
from candor.features.diff.cases import Tally
from candor.features.diff.comparison import Comparison, Context
from candor.features.diff.pairs import Pair, Version
from candor.features.diff.replayed import Replayed, replayed
from candor.features.diff.sides import Side
from candor.features.prompts.batches import Prompt
from candor.languages.base import Function
from candor.models.base import Model


def compare(
    pair: Pair, context: Context, settings: Settings, model: Model | None, monitor: ProgressMonitor
) -> Difference:
    blank = _blank(pair)
    if pair.has_same_code and not context.names:
        reason = "same code: only comments, documentation or layout differ"
        return replace(blank, verdict="same", reason=reason, proved=not context.codes)
    try:
        with ExitStack() as cleanup:

            def side(title: str, version: Version) -> Side:
                name = pair.old.target.name
                return Side(title, version, name, settings, monitor.muted(), cleanup)

            old = side("old", pair.old)
            blank = replace(blank, old_body=old.body)
            new = side("new", pair.new)
            if model:
                old.experiment.calls = _calls(old.function, settings, model, monitor)
            found = _searched(blank, pair, old, new, context)
            # A test passes every argument, and has been through the decorators already.
            if context.has_new_wrapper or not _take_alike(pair, old, new):
                return found
            if _is_lacking(found) and (probes := old.calls_in_tests()):
                tested = side("new", pair.new.among(context.old_tests))
                found = _with_replays(found, replayed(old, tested, probes, context))
            is_open = not (found.witness or found.proved)
            if is_open and (probes := new.calls_in(context.edited_tests)):
                tested = side("old", pair.old.among(context.new_tests))
                found = _with_replays(found, replayed(tested, new, probes, context))
            return found
    except (CannotRunError, InputError, RecursionError) as error:
        return _not_run(blank, error)


def _take_alike(pair: Pair, old: Side, new: Side) -> bool:
    """Whether they have the same parameters, whatever their types and defaults."""
    if pair.old.signature == pair.new.signature:
        return True
    try:
        return old.experiment.parameters == new.experiment.parameters
    except CannotRunError:
        return False


def _searched(blank: Difference, pair: Pair, old: Side, new: Side, context: Context) -> Difference:
    try:
        comparison, is_proved = Comparison(old, new, context), False
        witness = comparison.witness()
        # The old body can run beside the new one only if all around them is as it was.
        is_alone = not (context.codes or context.has_new_wrapper or pair.is_displaced)
        if not witness and is_alone and pair.old.signature == pair.new.signature:
            finds, is_proved = new.experiment.equivalence(new.body, old.body)
            witness = comparison.witness_among(finds)
    except CannotRunError as error:
        return _not_run(blank, error)
    return _concluded(blank, comparison, witness, is_proved)


def _not_run(blank: Difference, error: Exception) -> Difference:
    why = "it nests too deeply" if isinstance(error, RecursionError) else str(error)
    return _unverified(blank, "not-run", f"not run: {why.rstrip('.')}")


def _is_lacking(found: Difference) -> bool:
    if found.verdict == "same":
        return not found.proved and found.coverage not in (None, 1)
    return found.cause in ("not-run", "not-reached")


def _with_replays(found: Difference, replays: Replayed) -> Difference:
    """The search's own result stands unless the tests' calls say more."""
    tally, witness = replays
    counted = replace(found, inputs=tally.inputs, coverage=tally.coverage, cause=None)
    if witness:
        return replace(counted, verdict="changed", reason=_told(witness), witness=witness)
    if found.verdict == "same" or not tally.inputs or (tally.unreached and not tally.reached):
        return found
    reason = f"same on {count(tally.inputs, 'call')} inside your tests{_shortfall(tally)}"
    return replace(counted, verdict="same", reason=reason)


def _missed(tally: Tally) -> str:
    """The new version's lines are the ones that the user can look at."""
    return "".join(_quoted(branch.text) for branch in tally.unreached[-1:])


def _shortfall(tally: Tally) -> str:
    reached, total = len(tally.reached), len(tally.reached) + len(tally.unreached)
    return f"; {reached} of {total} changed branches ran, not {_missed(tally)}" * (reached < total)


def _blank(pair: Pair) -> Difference:
    old, new = pair.old, pair.new
    assert new.source.path
    return Difference(
        function=new.target.name,
        file=new.source.path,
        line=new.line,
        verdict="unverified",
        reason="",
        status="edited" if pair.is_edited else "dependent",
        target=new.target,
        old_name=old.target.name if old.target.name != new.target.name else None,
        old_file=old.source.path if old.source.path != new.source.path else None,
        old_signature=old.signature if old.signature != new.signature else None,
    )


def _calls(
    function: Function, settings: Settings, model: Model, monitor: ProgressMonitor
) -> Sequence[Probe]:
    prompt, pool = Prompt(function, settings), CandidatePool(function)
    with closing(model.draw(prompt.batch(0, 0, ["calls"]), monitor)) as samples:
        for sample in samples:
            pool.add(prompt.whole(sample))
    return pool.calls


def _concluded(
    blank: Difference, comparison: Comparison, witness: Witness | None, is_proved: bool
) -> Difference:
    tally = comparison.cases.tally()
    blank = replace(blank, inputs=tally.inputs, coverage=tally.coverage)
    if witness:
        return replace(blank, verdict="changed", reason=_told(witness), witness=witness)
    if comparison.unrepeated:
        reason = f"{_quoted(comparison.unrepeated.one_line)} differed, but not repeatably"
        return _unverified(blank, "unrepeatable", reason)
    if not tally.inputs and comparison.is_noisy:
        return _unverified(blank, "unrepeatable", "its results vary from run to run")
    if not tally.inputs:
        return _unverified(
            blank, "not-run", f"not compared: {shorten(comparison.cases.obstacle(), 300)}"
        )
    if tally.unreached and not tally.reached and not is_proved:
        reason = f"none of {count(tally.inputs, 'input')} reached {_missed(tally)}"
        return _unverified(blank, "not-reached", reason)
    reason = f"same on {count(tally.inputs, 'input')}"
    if is_proved and not comparison.doubted:
        return replace(blank, verdict="same", reason=f"{reason}, and proved so", proved=True)
    reason += ", apart from what varies from run to run" * comparison.is_noisy
    reason += ", apart from the changes in what it calls" * comparison.has_inherited
    reason += _shortfall(tally)
    if doubted := comparison.doubted:
        reason += f"; differs on {_quoted(doubted.one_line)}, which seems no valid call"
    return replace(blank, verdict="same", reason=reason)


def _unverified(blank: Difference, cause: Cause, reason: str) -> Difference:
    return replace(blank, reason=reason, cause=cause)


def _quoted(code: str) -> str:
    return f"`{shorten(code, 200)}`"


def _told(witness: Witness) -> str:
    call = _quoted(Probe(witness.input).one_line)
    if witness.old.kind == "returned":
        return f"{call} was {witness.before}, now {witness.after}"
    after = f"gives {witness.after}" if witness.new.kind == "returned" else witness.after
    return f"{call} raised {witness.before.removeprefix('raises ')}, now {after}"
