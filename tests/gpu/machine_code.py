"""Reads a scan kernel's machine code. Run on some cubins, it counts their inner loops."""

import re
import subprocess
import sys
from collections import deque
from pathlib import Path

NVDISASM = Path(sys.prefix, "nvrtc-13/nvidia/cu13/bin/nvdisasm")


def inner_loop(cubin):
    """Returns the instructions that take a lane one column on, with its shuffles and branches.

    They are the shortest way from the last load of the profile round to itself.
    """
    instructions, labels = [], {}
    for line in subprocess.check_output([NVDISASM, "-c", cubin], text=True).splitlines():
        if label := re.match(r"(\.L_x_\d+):", line):
            labels[label[1]] = len(instructions)
        elif instruction := re.match(r"\s+/\*[0-9a-f]+\*/\s+(.*?)\s*;", line):
            instructions.append(instruction[1])

    def successors(place):
        text = instructions[place]
        jumps = [labels[label] for label in re.findall(r"\bBRA\b.*(\.L_x_\d+)", text)]
        goes_on = not re.match(r"BRA `|EXIT|RET", text)
        return jumps + [place + 1] * goes_on

    start = max(k for k, text in enumerate(instructions) if re.search(r"LDS(\.U)?\.128", text))
    paths, seen = deque([[start]]), set()
    while start not in (ahead := successors((path := paths.popleft())[-1])):
        paths.extend([*path, place] for place in ahead if place not in seen)
        seen.update(ahead)
    return [instructions[place] for place in path]


if __name__ == "__main__":
    for name in sys.argv[1:]:
        loop = inner_loop(name)
        print(
            name, len(loop), "instructions,", sum("MNMX" in text for text in loop), "of them maxima"
        )
