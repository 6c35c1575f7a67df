#!/bin/sh
# Installs an S3 server for the tests: OpenStack Swift with apt, or else moto into .venv.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

if [ -d /usr/lib/python3/dist-packages/swift ] || .venv/bin/python -c 'import moto' 2>/dev/null; then
  exit 0
fi

if has apt-get; then
  echo "The tests need an S3 server. Installing python3-swift, which starts no service, with apt."
  # One broken source in the list need not stop the install.
  as_root apt-get update -qq || true
  if as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends python3-swift; then
    exit 0
  fi
fi
echo "The tests need an S3 server. Installing moto into .venv."
.venv/bin/pip install --quiet --constraint constraints.txt 'moto[s3]>=5,<6' flask flask-cors
