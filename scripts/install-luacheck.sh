#!/bin/sh
# Installs luacheck with the system's package manager, unless it is on PATH.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

if has luacheck; then
  exit 0
fi

missing="The Lua is checked with luacheck, which is not on PATH."
if has apt-get; then
  echo "$missing Installing lua-check with apt."
  # One broken source in the list need not stop the install.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends lua-check
elif has brew; then
  echo "$missing Installing luacheck with brew."
  brew install luacheck
elif has luarocks; then
  echo "$missing Installing luacheck with luarocks."
  as_root luarocks install luacheck
else
  echo "$missing Install it, as with 'luarocks install luacheck', and run this again." >&2
  exit 1
fi
