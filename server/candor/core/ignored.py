"""Files that the user keeps out of version control stay out of prompts and the sandbox."""

from pathlib import Path

_IGNORE_FILES = (".gitignore", ".candorignore")


def is_ignored(path: Path) -> bool:
    """By the ignore files up to its repository's root; the nearest has the last word."""
    from pathspec import GitIgnoreSpec

    for folder in path.parents:
        for file in (folder / name for name in reversed(_IGNORE_FILES)):
            if file.is_file():
                rules = GitIgnoreSpec.from_lines(
                    file.read_text("utf-8-sig", "replace").splitlines()
                )
                matched = rules.check_file(path.relative_to(folder).as_posix()).include
                if matched is not None:
                    return matched
        if (folder / ".git").exists():
            break
    return False
