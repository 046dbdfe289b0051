"""Parts of messages for the user."""


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"


def brief(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
