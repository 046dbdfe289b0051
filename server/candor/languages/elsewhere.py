"""The surroundings of a first run, which are the user's, and of a second, which are far away."""

import os
import time


def surroundings(again: bool) -> dict[str, str]:
    """As environment variables. Turkish differs in case, order, numbers and dates."""
    if not again:
        return {name: os.environ[name] for name in ["TZ"] if name in os.environ}
    zone = "Pacific/Marquesas" if time.timezone <= 0 else "Pacific/Chatham"
    return {"TZ": zone, "LANG": "tr_TR.UTF-8", "LC_ALL": "tr_TR.UTF-8"}
