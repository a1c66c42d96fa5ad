#!/usr/bin/env bash
# Checks the systemd unit, the alert rules and the GitHub Actions workflows. Run it from the
# repository's root. It needs Debian's systemd and prometheus packages, and micromamba to install
# actionlint the first time.
set -euo pipefail

fail() {
  echo "check_deploy: $1" >&2
  exit 2
}

[[ $# -eq 1 && -f $1 && -x $1 ]] || fail "give the path of a built tightwire"
[[ -d proxy/deploy ]] || fail "run this from the repository's root"
command -v systemd-analyze >/dev/null || fail "systemd-analyze is missing; install systemd"
command -v promtool >/dev/null || fail "promtool is missing; install prometheus"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The unit's program must exist. The link keeps spaces in the checkout's path out of ExecStart.
ln -s "$(realpath "$1")" "$scratch/tightwire"
sed "s|/usr/bin/tightwire|$scratch/tightwire|" proxy/deploy/tightwire.service >"$scratch/tightwire.service"
# A misspelt setting is only a warning, so any line about this unit fails the check.
if ! report=$(systemd-analyze verify "$scratch/tightwire.service" 2>&1) ||
  [[ $report == *tightwire.service* ]]; then
  echo "$report" >&2
  exit 1
fi

promtool check rules proxy/deploy/alerts.yml
promtool test rules proxy/deploy/alerts_test.yml

if [[ ! -x build/actionlint/bin/actionlint ]]; then
  command -v micromamba >/dev/null || fail "micromamba is missing; it is needed to install actionlint"
  micromamba create -y -p "$PWD/build/actionlint" -c conda-forge actionlint >&2
fi
build/actionlint/bin/actionlint .github/workflows/*.yml

echo "check_deploy: clean"
