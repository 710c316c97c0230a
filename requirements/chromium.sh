#!/bin/sh
# The web pages are tested in Chromium. Set CHROMIUM to use another browser of its family.
set -eu
if command -v "${CHROMIUM:-chromium}" >/dev/null; then
    exit
elif [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    apt-get install -qq --yes --no-install-recommends chromium fonts-liberation >/dev/null
else
    echo "Chromium is not installed, so the tests of the web pages are skipped." >&2
fi
