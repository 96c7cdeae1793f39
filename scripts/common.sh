# shellcheck shell=bash
# Sourced by the shell scripts here: where things are, and what this machine has.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034 # for the scripts that source this file
build=$(realpath -m "${SUNDA_BUILD:-$root/build}")

# The home of the JDK whose javac is on the path, unless JAVA_HOME names another.
default_jdk() {
  realpath "${JAVA_HOME:-$(dirname "$(realpath "$(command -v javac)")")/..}"
}

# One home a line for each supported feature release, the default JDK first. SUNDA_JDKS adds homes, joined by ':'.
supported_jdks() {
  local home release extra seen=" "
  IFS=: read -ra extra <<<"${SUNDA_JDKS:-}"
  for home in "$(default_jdk)" "${extra[@]}" /usr/lib/jvm/*; do
    [[ -x $home/bin/java && -f $home/release ]] || continue
    release=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$home/release")
    [[ $release =~ ^(17|21|25)$ && $seen != *" $release "* ]] || continue
    seen+="$release "
    realpath "$home"
  done
}

# The devices that tests run on, joined by commas. SUNDA_DEVICES replaces them.
test_devices() {
  local devices=cpu,cpu:mirrored
  if [[ -e /dev/nvidiactl ]]; then devices+=,cuda; fi
  echo "${SUNDA_DEVICES:-$devices}"
}

passed=0 failed=0 skipped=0

# step NAME COMMAND...: runs a command that counts as one check, and goes on if it fails.
step() {
  local start=$SECONDS verdict=passed
  if "${@:2}"; then passed=$((passed + 1)); else failed=$((failed + 1)) verdict=FAILED; fi
  echo "== $1: $verdict ($((SECONDS - start)) s)"
}

# Prints the totals, and fails if any check did.
finish() {
  echo "$passed passed, $failed failed, $skipped skipped"
  ((failed == 0))
}
