#!/bin/sh
# Installs Chromium with the system's package manager, unless one is on PATH. With apt, also its
# headless shell, so that rendering is tested with both.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

for name in chromium chromium-browser google-chrome google-chrome-stable chrome; do
  if has "$name"; then
    exit 0
  fi
done

missing="The tests need Chromium, and none is on PATH."
if has apt-get; then
  echo "$missing Installing chromium with apt."
  # One broken source in the list need not stop the install.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium-headless-shell ||
    echo "This system has no chromium-headless-shell, so the tests use chromium alone."
elif has dnf; then
  echo "$missing Installing chromium with dnf."
  as_root dnf install -y chromium
else
  echo "$missing Install Chromium or Chrome, put it on PATH as chromium, and run this again." >&2
  exit 1
fi
