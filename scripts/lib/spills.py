"""Reports spills and submissions from the debug log of `devices --check` on Mesa's drm-shim."""

import re
import sys
from collections import Counter
from pathlib import Path

MOST_STEREO_SCRATCH = 64
# They are built for several chunk sizes, of which the log then names the one that is taken.
SGM_KERNELS = {"aggregate_costs", "winner_takes_all"}
CASE = re.compile(r"^   FAILED  (\w+), (.*?): (.*)$", re.MULTILINE)


def scratch_of(log: str) -> Counter[str]:
    """The most bytes that each kernel has."""
    found = re.findall(r"kernel (\w+) has (\d+) bytes", log)
    found = [(name, size) for name, size in found if name not in SGM_KERNELS]
    found += re.findall(r"(SGM with chunks of \d+) cells has (\d+) bytes", log)
    # V3D reports no scratch, but its compiler counts the values that it spills.
    for program in log.split(" building ")[1:]:
        name = program.split(" with ")[0].split()[-1]
        found += [(name, 4 * int(count)) for count in re.findall(r"(\d+):\d+ spills", program)]
    sizes: Counter[str] = Counter()
    for name, size in found:
        sizes[name] = max(sizes[name], int(size))
    return sizes


def faults_of(log: str) -> list[str]:
    faults, start = [], 0
    for case in CASE.finditer(log):
        pipeline, name, error = case.groups()
        sizes, start = scratch_of(log[start : case.start()]), case.end()
        spills = ", ".join(f"{kernel} {size} B" for kernel, size in sizes.items() if size)
        chunk = "".join(f" ({kernel})" for kernel in sizes if kernel.startswith("SGM"))
        print(f"   {f'{pipeline}, {name}':<30}{spills or 'no scratch'}{chunk}")
        # A frame gets this far only when all its programs are built.
        if "finished 0 of" not in error:
            faults.append(f"{pipeline}, {name}: {error}")
        if pipeline == "stereo" and max(sizes.values(), default=0) > MOST_STEREO_SCRATCH:
            faults.append(f"{pipeline}, {name}: over {MOST_STEREO_SCRATCH} bytes of scratch")
    frames = re.findall(r"launches in (\d+) parts took (\d+) submissions", log)
    for (parts, submissions), count in Counter(frames).items():
        print(f"   {count} frames in {parts} parts took {submissions} submissions each")
        if int(submissions) > int(parts):
            faults.append("a frame has more submissions than parts")
    if "failed its check" not in log or not start:
        faults.append("the check did not run to its end")
    return faults


def main() -> None:
    log = Path(sys.argv[1]).read_text(errors="replace")
    for name, version in re.findall(r"^0: (.*)  <- auto\n +(.*)", log, re.MULTILINE):
        print(f"{name}, {version}")
    faults = faults_of(log)
    for fault in faults:
        print(f"FAILED  {fault}")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
