#!/usr/bin/env bash
# Runs `bench` at one size and at ten times that size, in turn, and prints the median server CPU.
# Usage: benches/scaling.sh, with BACKNINE_BIN naming a release build.
set -euo pipefail
bin=${BACKNINE_BIN:-target/release/backnine}
part=served

# [part=PART] compare FIGURE FLAG SIZE [FLAG...]
compare() {
  for _ in 1 2 3; do
    for size in "$3" "$3"0; do
      "$bin" bench --json --only "$part" --seconds 2 "$2" "$size" "${@:4}" 2>/dev/null | jq ".$part.$1"
    done
  done | jq --slurp --raw-output --arg what "$part, $1, $2 $3 and ${3}0" \
    '([.[0, 2, 4]] | sort[1]) as $one | ([.[1, 3, 5]] | sort[1]) as $ten | "\($what): \($one), \($ten), ratio \($ten / $one)"'
}
compare server_cpu_us_per_move --matches 64
part=bots compare server_cpu_us_per_move --matches 512
compare server_cpu_us_per_event --spectators 2
compare server_cpu_us_per_move --history 1000 --holes 1
# One match, so that each run reaches the end of the longer log.
compare server_cpu_us_per_move --holes 9 --matches 1
