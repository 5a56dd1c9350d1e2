"""What a command takes, and what it leaves."""

import subprocess


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def peak_megabytes(command):
    # A child's peak starts from its parent's size, so a small shell goes between.
    script = '"$@" >/dev/null & while grep VmHWM /proc/$!/status; do sleep 0.02; done; wait $!'
    lines = subprocess.check_output(["sh", "-c", script, "sh", *command], text=True)
    return int(lines.split()[-2]) / 1000
