#!/bin/sh
# Installs the Python peers and times them beside this crate: run.sh [--full] [--list] [CASE...]
# The peers need Python 3.11 or later. They go into .venv, or the environment that NTD_VENV names.
set -eu
cd "$(dirname "$0")/../.."
venv=${NTD_VENV:-.venv}
[ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check -r scripts/bench/requirements.txt
bench() { "${CARGO:-cargo}" bench --locked --features internals --bench "$@"; }
status=0
bench peers -- "$@" || status=$?
if [ $# -eq 0 ]; then bench scaling || status=$?; fi
exit $status
