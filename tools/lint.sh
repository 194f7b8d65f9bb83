#!/bin/sh
# Formatter and linters over every file. The argument is a build folder that has been built.
set -eu
build=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

# clang-tidy's own messages are mostly counts of ignored warnings, but a crash of it shows only there.
: >"$build/clang-tidy.log"
trap '[ $? -eq 0 ] || grep -v " generated\.$" "$build/clang-tidy.log" >&2' EXIT

git ls-files -z '*.c' '*.h' '*.cpp' | xargs -0 clang-format --dry-run --Werror
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
git ls-files '*.py' ':!tests' | xargs -n 1 dirname | sort -u | while read -r folder; do
    MYPYPATH=bench mypy --strict --no-error-summary --cache-dir "$build/mypy" "$folder"/*.py
done

# Lists the files that match and that are (built) or are not (unbuilt) part of this build.
sources() {
    git ls-files "$2" ':!*/darwin/*' ':!*/aarch64/*' | while read -r file; do
        if grep -qF "/$file\"" "$build/compile_commands.json"; then kind=built; else kind=unbuilt; fi
        [ "$kind" != "$1" ] || echo "$file"
    done
}

# Checks the files named on the input. Left to itself, clang-tidy would borrow a neighbour's flags.
# Include folders are absolute, or the header filter in .clang-tidy would not match them.
tidy_with_flags() {
    xargs -I{} -P "$(nproc)" clang-tidy --quiet {} -- "$@" \
        -D_GNU_SOURCE -I"$PWD/src" -I"$PWD/include" -I"$PWD/tests" -I"$build/generated" \
        2>>"$build/clang-tidy.log"
}

{ sources built '*.c' && sources built '*.cpp'; } |
    xargs -n 4 -P "$(nproc)" clang-tidy -p "$build" --quiet 2>>"$build/clang-tidy.log"

# Tests and benchmarks compile most of their programs by themselves.
mpi_include=$(pkg-config --variable=includedir mpich)
python_include=$(pkg-config --variable=includedir python3)/python$(pkg-config --modversion python3)
sources unbuilt '*.c' |
    tidy_with_flags -std=c11 -fopenmp -isystem"$mpi_include" -isystem"$python_include" \
        -I"$PWD/src/core/os/$(uname -m)"
sources unbuilt '*.cpp' | tidy_with_flags -std=c++17 -fopenmp -isystem"$mpi_include"

# Code for aarch64 is in no build for this machine.
git ls-files '*/aarch64/*.c' ':!*/darwin/*' |
    tidy_with_flags --target=aarch64-linux-gnu -march=armv8-a+sve -std=c11 -I"$PWD/src/core/os/aarch64" \
        -isystem"$(pkg-config --variable=includedir glib-2.0)/glib-2.0" \
        -isystem"$(pkg-config --variable=libdir glib-2.0)/glib-2.0/include"
