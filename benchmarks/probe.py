"""Whether a linear probe on SmolLM2's middle layer adds to the ensemble, among guard-passers."""

from contextlib import closing

import numpy as np
import torch
from scipy.special import logit

from candor.calibration.scores import auroc
from candor.core.progress import ProgressMonitor
from candor.decision.profile import shipped_profile
from candor.features.prompts.batches import Prompt
from corpus import DEVELOPMENT, HELD_OUT, PACKAGES, SMOL, gather, parser_for
from engine_runs import folder
from figures import bootstrapped
from recordings import Archive, settings_of
from suites import MODEL, load_tasks

MOST_A_TASK, FOLDS = 2, 5


def half_engine(settings):
    """Its logits are the middle layer's state at the last token."""
    from candor.models.local.loading import load_engine

    engine = load_engine(folder(settings), settings, ProgressMonitor())
    model = engine.decoder._model
    model.config.num_hidden_layers //= 2
    model.model.layers = model.model.layers[: model.config.num_hidden_layers]
    model.lm_head = model.model.norm = torch.nn.Identity()
    return engine


def states(engine, batch, texts: list[str]) -> np.ndarray:
    start = batch.opening + batch.branches[0].prefill
    shared = engine.text.encode(batch.message, start)[:-4]
    paths = [engine.text.encode(batch.message, start + text)[len(shared) :] for text in texts]
    with torch.inference_mode():
        engine.decoder.begin(engine._chunks(shared), ProgressMonitor())
        return engine.decoder.logits(paths, ProgressMonitor()).float().numpy()


def ridge(known: np.ndarray, labels: np.ndarray, asked: np.ndarray) -> np.ndarray:
    mean, spread = known.mean(axis=0), known.std(axis=0) + 1e-6
    known, asked = (known - mean) / spread, (asked - mean) / spread
    gram = known @ known.T + known.shape[1] * np.eye(len(known))
    return asked @ known.T @ np.linalg.solve(gram, labels - labels.mean())


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    arguments.only = [SMOL, "True"]
    settings, profile = settings_of(arguments), shipped_profile(MODEL, "Python")
    parts, engine, rows = gather(arguments), half_engine(settings), {DEVELOPMENT: [], HELD_OUT: []}
    with closing(Archive(settings)) as archive:
        for part, records in ((p, r) for p, r in parts.items() if p.suite != PACKAGES):
            tasks = {task.id: task for task in load_tasks(arguments.data, part.suite, part.split)}
            for number, record in enumerate(records):
                batch = Prompt(tasks[record.task].open(), settings).batch(0, 8, ["code"])
                drawn = sorted(
                    archive.draw(batch, ProgressMonitor()), key=lambda sample: sample.index
                )
                passing = {
                    s.text: r for s, r in zip(drawn, record.samples, strict=True) if r.survives
                }
                if texts := list(passing)[:MOST_A_TASK]:
                    for text, state in zip(texts, states(engine, batch, texts), strict=True):
                        chance = logit(passing[text].chance(profile))
                        rows[part.split].append((state, passing[text].is_right, chance, number))
    (known, labels, scores, numbers), (asked, truth, chances, _) = (
        tuple(map(np.array, zip(*rows[split], strict=True))) for split in (DEVELOPMENT, HELD_OUT)
    )
    unseen = np.zeros(len(labels))
    for held in (numbers % FOLDS == fold for fold in range(FOLDS)):
        unseen[held] = ridge(known[~held], labels[~held], known[held])
    weight = max((0.5, 1, 2, 4, 8), key=lambda weight: auroc(scores + weight * unseen, labels))
    probe = ridge(known, labels, asked)
    print(f"{len(labels)} candidates to learn from, {len(truth)} held out; weight {weight}")
    for name, values in (
        ("probe", probe),
        ("ensemble", chances),
        ("both", chances + weight * probe),
    ):
        print(name, bootstrapped(auroc, values, truth))


if __name__ == "__main__":
    main()
