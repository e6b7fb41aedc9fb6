#!/bin/sh
# Adds a test, while the writer is at work in another worktree.
set -eu

cat >>test.sh <<'TEST'
check "$(sh greet.sh)" "Hello, world!"
TEST
echo "Added a test of the default name."

bulldog issue done "test.sh checks the default too."
