# shellcheck shell=bash disable=SC2154
# "tools/dev lint": the formatter and the linter of each language, on all code.

need clang-format-19 clang-tidy-19 black flake8 mypy python3-protobuf shellcheck \
  "${test_packages[@]}" "${bench_packages[@]}"

sources '*.cpp' '*.hpp' '*.h' '*.c' '*.cs' '*.proto' | xargs clang-format-19 --dry-run --Werror
python_sources | xargs black --quiet --check --diff --line-length 100
python_sources | xargs flake8 --max-line-length 100 --extend-ignore E203
python_sources | grep -v /test/ | xargs -n 1 mypy --strict --ignore-missing-imports --no-error-summary --cache-dir build/mypy
sources '*.sh' tools/dev .ci/run '*.bash' | xargs shellcheck

configure release -B build/lint -DTIGHTWIRE_TESTS=ON -DTIGHTWIRE_BENCH=ON -DTIGHTWIRE_UNITY=OFF
build lint tightwire_plan_proto arena_proto
run-clang-tidy-19 -p build/lint -quiet -extra-arg=-w -j "$(nproc)" \
  "^$root/(codec|proxy|conformance|fuzz|tools)/" >build/lint/tidy.log 2>&1 ||
  { grep -A 3 -E 'error:' build/lint/tidy.log && false; }
echo "lint: clean"
