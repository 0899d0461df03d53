#!/bin/sh
# Usage: install-packages.sh PACKAGE...
# Installs those of the Debian packages that are missing.
set -eu

if ! command -v apt-get >/dev/null; then
  echo "slant: this system has no apt-get, so nothing is installed for you." >&2
  echo "slant: if the next step fails, install its equivalents of: $*" >&2
  exit 0
fi

missing=
for package; do
  dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
    grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

sudo=
if [ "$(id -u)" -ne 0 ]; then
  if ! command -v sudo >/dev/null; then
    echo "slant: packages are missing and there is no sudo. As root: apt-get install$missing" >&2
    exit 1
  fi
  sudo=sudo
fi

echo "slant: installing$missing"
$sudo apt-get update -qq
# shellcheck disable=SC2086 # one word a package
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
