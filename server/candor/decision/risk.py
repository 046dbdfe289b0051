"""Give a verdict its probability, and hold a suggestion to the user's risk."""

from dataclasses import dataclass, replace

from candor.core.report import Report
from candor.core.settings import Settings
from candor.decision.evidence import Evidence
from candor.decision.features import features_of
from candor.decision.profile import Profile, find_profile
from candor.decision.uncertainty.clusters import cluster_score
from candor.languages.base import Function

# A candidate that is more likely wrong than right is never suggested.
LEAST_CHANCE = 0.5


@dataclass(frozen=True)
class RiskControl:
    profile: Profile
    settings: Settings
    # Whether the user calibrated this very kind of request.
    is_covered: bool
    # Whether calibrating would give the model a profile that it lacks.
    could_calibrate: bool = False

    @classmethod
    def of(cls, function: Function, settings: Settings, model: str, is_usual: bool) -> RiskControl:
        """`model` is empty for given candidates. Answers and trying harder are not usual."""
        profile, is_own = find_profile(model, function.language, function.source.path)
        # Tasks from a file are free-standing functions, and say little about methods.
        is_alike = bool(profile.repository) or "." not in function.target.name
        is_covered = is_own and is_usual and is_alike and not profile.why_not_certifying(settings)
        return cls(profile, settings, is_covered, bool(model) and not profile.model)

    def weigh(self, report: Report, evidence: Evidence) -> Report:
        if report.best is None or report.verdict == "unverified":
            return report
        profile, settings = self.profile, self.settings
        chance = 0.0
        if report.best in evidence.survivors.votes:
            chance = profile.chance(features_of(evidence, report.best, settings.is_remote))
        report = replace(
            report, p_correct=round(chance, 3), guarantee="estimated", basis=self.basis
        )
        if report.verdict != "suggest":
            return report
        if objection := self._objection(chance, evidence):
            hint = " `candor calibrate` would measure this model, which may allow more."
            return replace(
                report,
                verdict="abstain",
                cause="too-risky",
                reason=f"{objection} {report.reason}",
                remedy=report.remedy + hint * self.could_calibrate,
            )
        return replace(report, guarantee="certified") if self._is_certified else report

    @property
    def _is_certified(self) -> bool:
        level = self.profile.level(self.settings.criterion, self.settings.risk)
        return bool(self.is_covered and level and level.certified)

    @property
    def basis(self) -> str:
        risk, said = self.settings.risk, f"It rests on {self.profile.basis}."
        if self._is_certified:
            return f"{said} With 90% confidence, the risk is at most {risk:.0%}."
        if not self.is_covered:
            return said
        lowest = self.profile.lowest_certified(self.settings.criterion)
        other = f"the lowest that can is {lowest:.0%}" if lowest else "nor can any other"
        return f"{said} A risk of {risk:.0%} cannot be certified on those; {other}."

    def _objection(self, chance: float, evidence: Evidence) -> str:
        risk = self.settings.risk
        level, least = self.profile.level(self.settings.criterion, risk), LEAST_CHANCE
        if level and level.filter:
            if cluster_score(evidence.samples, level.filter) < level.threshold:
                return f"Too few samples agree to take this on at a risk of {risk:.0%}."
        else:
            least = max(least, level.threshold if level else 1 - risk)
        if chance >= least:
            return ""
        return (
            f"The best candidate's chance of being right is {chance - 0.005:.0%}, and a risk of "
            f"{risk:.0%} needs {least + 0.004:.0%}."
        )
