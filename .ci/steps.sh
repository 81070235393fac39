# Timed steps, some in the background. A step that fails does not stop the others; `finish` lists
# them all, and fails if any did.

records=$(mktemp -d)
declare -A lanes=()
trap 'for pid in "${!lanes[@]}"; do kill -- "-$pid" 2>/dev/null || true; done; rm -rf "$records"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

# step COMMAND... runs a program, not a function: bash would ignore `set -e` inside one.
step() {
  local start=$SECONDS result=passed
  echo "== $*"
  command "$@" || result=FAILED
  printf '== %s in %4d s: %s\n' "$result" $((SECONDS - start)) "$*" | tee -a "$records/steps"
}

# background COMMAND... starts a step, or a function of steps. Its output is shown by `join`.
background() {
  local log
  log=$(mktemp "$records/log.XXXXXX")
  # Job control gives it a process group to stop on exit, and lets its children get SIGINT.
  set -m
  "$@" </dev/null >"$log" 2>&1 &
  lanes[$!]=$log
  set +m
}

# Waits for all that runs in the background.
join() {
  local pid
  for pid in "${!lanes[@]}"; do
    wait "$pid" || echo "== FAILED: a background job ended with status $?" >>"$records/steps"
    cat "${lanes[$pid]}"
    unset "lanes[$pid]"
  done
}

finish() {
  join
  printf '\n== every step\n'
  cat "$records/steps"
  if grep --quiet '^== FAILED' "$records/steps"; then
    echo "== FAILED after $SECONDS s"
    exit 1
  fi
  echo "== everything passed in $SECONDS s"
}
