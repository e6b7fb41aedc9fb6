#!/bin/sh
# The demo project's verify command. No issue is done, and nothing is merged, unless it passes.
set -eu

check() {
    if [ "$1" != "$2" ]; then
        echo "FAILED: expected '$2', got '$1'"
        exit 1
    fi
    echo "ok: $2"
}

check "$(sh greet.sh Ada)" "Hello, Ada!"
