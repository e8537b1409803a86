#!/bin/sh
# Starts three pools in a temporary folder, and has the smallest run more jobs than it has cores.
set -eu
EXAMPLE=$(cd "$(dirname "$0")" && pwd)
export EXAMPLE
top=$(mktemp -d)
trap 'for pool in theory optics super; do kuntur down --dir "$top/$pool" --fast; done >&2; rm -rf "$top"' EXIT
trap 'exit 130' INT TERM
cd "$top"

for pool in super optics theory; do
  kuntur up --dir "$top/$pool" --config "$EXAMPLE/$pool.conf" >/dev/null
done

export CONDOR_CONFIG="$top/theory/condor_config"
condor_submit "$EXAMPLE/where.sub"
condor_wait -wait 120 jobs.log
sort ./*.out
