"""Where parsers that are compiled from right formats disagree with independent libraries."""

import argparse
import re
from collections import defaultdict

from format_cases import Case, Refused, alike, cases, outcome
from format_cases.oracles import BINARY, TEXT


def disagreement(case: Case, given: str | bytes) -> str:
    """Its kind, or empty."""
    ours, theirs = outcome(case.compiled, given), outcome((BINARY | TEXT)[case.name], given)
    if isinstance(ours, Refused) and not (ours.is_value_error and " at offset " in ours.why):
        return f"we raise without a place: {ours.why}"
    if case.name == "parse_wav" and not isinstance(ours, Refused):
        ours = ours._replace(bits=(ours.bits + 7) // 8)
    we_refuse, they_refuse = (one is False or isinstance(one, Refused) for one in (ours, theirs))
    if we_refuse != they_refuse:
        why = getattr(ours if we_refuse else theirs, "why", "False")
        why = re.sub(r" at offset \d+|b['\"].*", "", why)
        return f"only {'we refuse' if we_refuse else 'the library refuses'}: {why}"
    return "" if we_refuse or ours == theirs else "the fields differ"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutations", type=int, default=10_000)
    arguments = parser.parse_args()
    for case in cases():
        inputs, found = [*case.solved, *case.mutations(arguments.mutations)], defaultdict(list)
        direct = case.loaded(case.text)
        for given in inputs:
            found[disagreement(case, given)].append(given)
            if not alike(outcome(direct, given), outcome(case.compiled, given)):
                found["the parser that was written without the format differs"].append(given)
        agreed = found.pop("", [])
        results = (outcome(case.compiled, given) for given in agreed)
        accepted = sum(one is not False and not isinstance(one, Refused) for one in results)
        print(f"{case.name}: {len(agreed)} of {len(inputs)} agree, {accepted} of them accepted")
        for kind, examples in found.items():
            print(f"    {len(examples)}: {kind}, as on {min(examples, key=len)!r}")


if __name__ == "__main__":
    main()
