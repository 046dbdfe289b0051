"""The shipped profiles on held-out puzzles: how often they suggest, and how true their chances are.

With `--unprofiled`, the general profile on `--model`, which needs `--record`.
"""

from contextlib import closing

from candor.calibration.records import Record
from candor.calibration.scores import auroc, calibration_error
from candor.decision.profile import Profile, shipped_profile
from corpus import DRAWN, HELD_OUT, Cache, Part, gather, parser_for
from figures import bootstrapped, mean_with_interval, share
from recordings import Archive, settings_of
from suites import load_tasks

RISKS = (0.1, 0.2)


def summarise(records: list[Record], profile: Profile) -> None:
    for risk in RISKS:
        least = profile.level("suggestions", risk).threshold
        made = (r.offer(lambda one, least=least: one.chance(profile) >= least) for r in records)
        rights = [offer.is_right for offer in made if offer]
        print(f"  risk {risk}: suggested {share(len(rights), len(records))},", end=" ")
        print(f"wrong {share(rights.count(False), len(rights))}")
    finals = [record.selected[-1] for record in records if record.selected[-1].survives]
    chances, labels = [one.chance(profile) for one in finals], [one.is_right for one in finals]
    print(f"  stated {mean_with_interval(chances)}, right {share(sum(labels), len(labels))}")
    for score in (calibration_error, auroc):
        print(f"  {score.__name__} {bootstrapped(score, chances, labels)}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--unprofiled", type=int, metavar="TASKS", default=0)
    arguments = parser.parse_args()
    if not arguments.unprofiled:
        arguments.only.append(HELD_OUT)
        for part, records in gather(arguments).items():
            print(*part)
            summarise(records, shipped_profile(DRAWN.get(part.model, "")))
        return
    cache, settings = Cache(arguments.cache), settings_of(arguments, rounds=1, proof_seconds=0)
    with closing(Archive(settings, arguments.record)) as archive:
        for examples in (True, False):
            print(*(part := Part(arguments.model, "mbpp", HELD_OUT, examples)))
            tasks = load_tasks(arguments.data, "mbpp", HELD_OUT, examples)[: arguments.unprofiled]
            made = (cache.record(part, task, settings, archive) for task in tasks)
            summarise(list(filter(None, made)), shipped_profile(arguments.model))


if __name__ == "__main__":
    main()
