"""The shipped general profile on a model that is weaker than any it was fitted on."""

from contextlib import closing
from dataclasses import replace

from calibration import RISK, calibration_of, outcome
from candor.decision.profile import shipped_profile
from corpus import DEVELOPMENT, HELD_OUT, PACKAGES, SMOL, Cache, parser_for, sizes
from figures import share
from recordings import Archive, settings_of
from suites import WEAKER_MODEL, load_tasks


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--split", choices=(DEVELOPMENT, HELD_OUT), default=HELD_OUT)
    arguments = parser.parse_args()
    settings = replace(settings_of(arguments), model=WEAKER_MODEL)
    profile, groups = shipped_profile(WEAKER_MODEL), {True: [], False: []}
    with closing(Archive(settings, arguments.record)) as archive:
        cache = Cache(arguments.cache)
        for part, number in sizes().items():
            if (part.model, part.split) != (SMOL, arguments.split) or part.suite == PACKAGES:
                continue
            if not all(word in map(str, part) for word in arguments.only):
                continue
            for task in load_tasks(arguments.data, part.suite, part.split, part.examples)[:number]:
                if made := cache.record(part._replace(model=WEAKER_MODEL), task, settings, archive):
                    groups[part.examples].append(made)
        print(f"{archive.misses} batches were not in the recordings")
    for examples, records in groups.items():
        first = share(sum(record.samples[0].is_right for record in records), len(records))
        print(f"examples {examples}: first sample {first};", outcome(records, profile, RISK))
    print(calibration_of((record, profile) for records in groups.values() for record in records))


if __name__ == "__main__":
    main()
