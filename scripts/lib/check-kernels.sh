#!/usr/bin/env bash
# Usage: scripts/lib/check-kernels.sh UNIT_TEST_PROGRAM [oclgrind] [rusticl] [intel] [cuda]
#
# Stands in for the GPUs that are not at hand. It runs the tests named *_equals_reference
#   oclgrind  on a simulator with 16 KiB of local memory and 256 work-items, which reports races
#             and stray accesses
#   rusticl   on Mesa's OpenCL
#   intel     and compiles their programs for Intel's Gen9 and Gen12, where nothing may spill
#   cuda      and for the Jetsons Xavier and Orin, likewise
set -euo pipefail
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

tests=$1
shift
complaint='Kernel:|OCLGRIND|Oclgrind'
export tests work complaint

# One process a test, since Oclgrind mixes up contexts that run side by side. It also exits with 0
# after a race, so its reports are looked for.
run_alone() {
    local log=$work/$1.log
    if "$tests" --exact "$1" >"$log" 2>"$log.err" && ! grep -qE "$complaint" "$log.err"; then
        echo "ok      $1 ($SECONDS s)"
    else
        echo "FAILED  $1"
        head -n 60 "$log" "$log.err"
        return 1
    fi
}

run_reference_tests() {
    "$tests" --list "$@" | sed -n '/equals_reference/s/: test$//p' | grep . |
        xargs -P "$(nproc)" -I{} bash -c 'run_alone {}'
}

check_oclgrind() (
    export OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so OCLGRIND_DATA_RACES=1 \
        OCLGRIND_LOCAL_MEM_SIZE=16384 OCLGRIND_MAX_WGSIZE=256 OCLGRIND_NUM_THREADS=1 \
        XDG_CACHE_HOME=$work
    run_reference_tests
)

check_rusticl() {
    # Two are left out, which its compiler has taken minutes for.
    OCL_ICD_VENDORS=rusticl.icd RUSTICL_ENABLE=llvmpipe run_reference_tests --skip blur --skip widest
}

# The compiler reports success after a spill, but the binary then asks for scratch memory.
compile_for_intel() {
    local program=${1%.cl} generation
    for generation in skl tgllp; do
        if ! ocloc compile -q -file "$1" -device $generation -options "$(<"$program.opencl")" \
            --format zebin -output "$program.$generation" -out_dir / -output_no_suffix; then
            echo "FAILED  $(<"$program.name") does not build for $generation"
            return 1
        fi
        if strings "$program.$generation" | grep -E '^  - name:|scratch' | grep -B1 scratch; then
            echo "FAILED  $(<"$program.name") spills on $generation with $(<"$program.opencl")"
            return 1
        fi
    done
    echo "ok      $(<"$program.name")"
}

dump_programs() {
    [[ -d $work/programs ]] && return
    mkdir "$work/programs"
    PARALLAX_DUMP_PROGRAMS=$work/programs run_reference_tests
}

check_intel() {
    dump_programs
    (cd "$work" && ls "$work"/programs/*.cl | xargs -P "$(nproc)" -I{} bash -c 'compile_for_intel {}')
}

check_cuda() {
    dump_programs
    local scripts=$(dirname "$0")/..
    "$scripts/../.venv/bin/python" "$scripts/lib/nvrtc.py" "$work"/programs/*.cl
}

export -f run_alone compile_for_intel
(($#)) || set -- intel cuda rusticl oclgrind
for check in "$@"; do
    start=$SECONDS
    "check_$check"
    echo "kernels: $check took $((SECONDS - start)) s"
done
