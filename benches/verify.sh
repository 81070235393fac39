#!/usr/bin/env bash
# Times `replay --verify` against `jq -c .` over the same logs, alternately, and prints the medians.
# Usage: benches/verify.sh [MATCHES], with BACKNINE_BIN naming a release build.
set -euo pipefail
bin=${BACKNINE_BIN:-target/release/backnine}
logs=$(mktemp -d)
trap 'rm -r "$logs"' EXIT
"$bin" arena --game play-nine --bots greedy,greedy --matches "${1:-1000}" --seed 1 --logs "$logs" >/dev/null
echo "$(cat "$logs"/*.jsonl | wc -l) lines, $(cat "$logs"/*.jsonl | wc -c) bytes, $(jq --version)"

measure() {
  local TIMEFORMAT="%R %U %S" name=$1
  { time "${@:2}" "$logs"/*.jsonl >/dev/null 2>&3; } 3>&2 2>>"$logs/$name.times"
}
for _ in 1 2 3 4 5; do
  measure verify "$bin" replay --verify
  measure verify-one-thread env RAYON_NUM_THREADS=1 "$bin" replay --verify
  measure jq jq -c .
done
for name in verify verify-one-thread jq; do
  sort -n "$logs/$name.times" |
    awk -v name=$name 'NR == 3 { printf "%-18s %6.2f s, %6.2f s of CPU\n", name, $1, $2 + $3 }'
done
