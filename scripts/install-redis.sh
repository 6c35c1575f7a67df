#!/bin/sh
# Installs Redis or Valkey with the system's package manager, unless one is on PATH.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

if has redis-server || has valkey-server; then
  exit 0
fi

missing="Neither redis-server nor valkey-server is on PATH."
if has apt-get; then
  echo "$missing Installing redis-server with apt."
  # One broken source in the list need not stop the install.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq redis-server
elif has dnf; then
  echo "$missing Installing one with dnf."
  as_root dnf install -y valkey || as_root dnf install -y redis
elif has brew; then
  echo "$missing Installing redis with brew."
  brew install redis
else
  echo "$missing Install Redis 7 or later, or Valkey, and run this again." >&2
  exit 1
fi
