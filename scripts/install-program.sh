#!/bin/sh
# Install Redis or Chromium where it is missing. Usage: install-program.sh redis|chromium
set -eu

has() { for program in "$@"; do command -v "$program" >/dev/null && return 0; done; return 1; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

case $1 in
    redis) has redis-server valkey-server && exit 0; debian=redis-server ;;
    chromium) has chromium-headless-shell chromium chromium-browser google-chrome && exit 0
        debian="chromium-headless-shell fonts-liberation" ;;
esac

echo "Installing $1."
conda=$(command -v micromamba || command -v mamba || command -v conda || true)
if [ "$1" = redis ] && [ -n "$conda" ] && [ "$(id -u)" != 0 ]; then
    "$conda" create --yes --quiet --prefix .tools/redis --override-channels --channel conda-forge redis-server
elif has apt-get; then
    as_root apt-get update -qq
    # The headless shell loads a page for half the work, but only Debian 12 and later have it.
    apt-cache show chromium-headless-shell >/dev/null 2>&1 || debian=$(echo "$debian" | sed s/-headless-shell//)
    # shellcheck disable=SC2086
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $debian >/dev/null
elif has dnf; then
    as_root dnf install -y -q "$1"
elif has brew; then
    brew install "$1"
else
    echo "Found no package manager. Install $1, put it on PATH, and run make again." >&2
    exit 1
fi
