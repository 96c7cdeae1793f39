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

# feature_release HOME: 17, 21 or the like.
feature_release() {
  sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$1/release"
}

# One home a line for each supported feature release, the default JDK first. SUNDA_JDKS adds homes, joined by ':'.
supported_jdks() {
  local home release extra seen=" "
  IFS=: read -ra extra <<<"${SUNDA_JDKS:-}"
  for home in "$(default_jdk)" "${extra[@]}" /usr/lib/jvm/*; do
    [[ -x $home/bin/java && -f $home/release ]] || continue
    release=$(feature_release "$home")
    [[ $release =~ ^(17|21|25)$ && $seen != *" $release "* ]] || continue
    seen+="$release "
    realpath "$home"
  done
}

has_nvidia_card() {
  [[ -e /dev/nvidiactl ]]
}

# The devices that tests run on, joined by commas. SUNDA_DEVICES replaces them.
test_devices() {
  local devices=cpu,cpu:mirrored
  if has_nvidia_card; then devices+=,cuda; fi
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

# tally NAME COMMAND...: runs a command whose last line gives totals as `finish` does, and adds them to ours.
tally() {
  local start=$SECONDS status=0 log totals='^([0-9]+) passed, ([0-9]+) failed, ([0-9]+) skipped$'
  log=$(mktemp)
  "${@:2}" | tee "$log" || status=$?
  if [[ $(tail -n 1 "$log") =~ $totals ]] && ((status == 0 || BASH_REMATCH[2] > 0)); then
    passed=$((passed + BASH_REMATCH[1])) failed=$((failed + BASH_REMATCH[2])) skipped=$((skipped + BASH_REMATCH[3]))
  else
    failed=$((failed + 1))
    echo "$1 broke off (exit status $status)"
  fi
  rm "$log"
  echo "== $1 ($((SECONDS - start)) s)"
}

# install_packages STAGE...: installs what packages.txt lists for these stages and the machine lacks.
install_packages() {
  local stage package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian: install the equivalents of $root/scripts/packages.txt yourself." >&2
    return
  fi
  while read -r stage package; do
    [[ " $* " == *" $stage "* ]] || continue
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done <"$root/scripts/packages.txt"
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    as_root=(sudo)
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
  fi
  echo "Installing${as_root[*]:+ with sudo}: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# configure CMAKE_OPTION...: a folder that is already configured keeps its compiler and flags.
configure() {
  local fresh=()
  [[ -f $build/build.ninja ]] || fresh=(-G Ninja -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19
    -DCMAKE_CXX_FLAGS=-O2 -DCMAKE_{EXE,SHARED,MODULE}_LINKER_FLAGS=-fuse-ld=lld)
  cmake -S "$root" -B "$build" --log-level=WARNING "${fresh[@]}" ${SUNDA_WERROR:+"-DSUNDA_WERROR=$SUNDA_WERROR"} "$@"
}

# compile CMAKE_OPTION...: builds everything that the options enable.
compile() {
  configure "$@"
  cmake --build "$build" --parallel "$(nproc)"
}
