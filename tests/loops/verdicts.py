"""Compares heddle's verdict on each kernel with its compiler's report."""

import re

from support.harness import TESTS, execute, need, whole_report


def loops_of(recording, *filters):
    return whole_report(recording, "--view", "loops", *filters)["loops"]


def kernels_in(source):
    """{line: name}"""
    lines = enumerate((TESTS / source).read_text().splitlines(), 1)
    found = {number: re.match(r"KERNEL\((\w+),|  subroutine (\w+)\(n\);", text) for number, text in lines}
    return {number: match[1] or match[2] for number, match in found.items() if match}


def compile_kernels(source, compiler, flags, output):
    """Returns the names of those whose loops the compiler says it has vectorised."""
    asking = "-Rpass=loop-vectorize" if compiler == "clang" else "-fopt-info-vec-optimized"
    said = execute(need(compiler, "tools/packages"), "-g", *flags, asking, f"-I{TESTS}", TESTS / source, "-o", output,
                   "-lm", cwd=output.parent).stderr
    lines = {int(line) for line in re.findall(r"kernels\.\w+:(\d+):\d+: .*(?:loop vectorized|vectorized loop)", said)}
    return {name for line, name in kernels_in(source).items() if line in lines}


def assert_verdicts_agree(recording, source, vectorised):
    kernels = kernels_in(source)
    assert len(kernels) == 30
    hottest = {}
    # The scalar remainder of a vectorised loop can take longer than its body.
    for loop in sorted(loops_of(recording), key=lambda each: each["vector_bits"] == 0):
        if loop["line"] in kernels and loop["file"].endswith(source):
            hottest.setdefault(kernels[loop["line"]], loop)
    wrong = [name for name in kernels.values()
             if name not in hottest or (hottest[name]["vector_bits"] > 0) != (name in vectorised)]
    print(len(vectorised), "are vectorised; wrong:", wrong)
    assert len(wrong) <= 2, wrong
    return hottest
