"""Make small projects and git repositories."""

import subprocess


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            (root / name).unlink()
        else:
            (root / name).write_text(text, "utf-8")


def git(root, *arguments, check=True):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    command = ["git", *identity, *map(str, arguments)]
    return subprocess.run(command, cwd=root, check=check, capture_output=True, text=True)


def commit(root, files):
    write(root, files)
    git(root, "init", "-b", "main")
    git(root, "add", "-A")
    git(root, "commit", "--no-verify", "-m", "Change")
