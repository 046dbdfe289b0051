"""After a storm, one scheduler sends the repair crew and another shares out the power."""

from dataclasses import dataclass


@dataclass
class Ward:
    damage: int
    waiting: int
    arrivals: int


def urgency(damage: int, waiting: int, arrivals: int) -> float:
    """A formula for how soon to mend a ward, from its hours of damage and its patients waiting."""
    return 0


def send_crew(wards: list[Ward]) -> None:
    if broken := [ward for ward in wards if ward.damage]:
        max(broken, key=lambda w: urgency(w.damage, w.waiting, w.arrivals)).damage -= 1


def share_power(wards: list[Ward], units: int) -> None:
    """A unit treats one waiting patient. Only a ward with no damage can take power."""
    for ward in sorted(wards, key=lambda ward: -ward.waiting):
        if not ward.damage:
            used = min(units, ward.waiting, 4)
            ward.waiting -= used
            units -= used


def run_day(wards: list[Ward], hours: int) -> int:
    """The hours that patients spent waiting."""
    waited = 0
    for _ in range(hours):
        send_crew(wards)
        share_power(wards, 12)
        for ward in wards:
            waited += ward.waiting
            ward.waiting += ward.arrivals
    return waited
