#!/bin/sh
# Writes the code. Its issue is blocked by the tester's, so it is not started before the test exists.
set -eu

cat >greet.sh <<'CODE'
echo "Hello, ${1:-world}!"
CODE
echo "Wrote greet.sh."

# If this fails, so does the run, and Bulldog tries again a bounded number of times.
sh test.sh

git add greet.sh
git commit --quiet --message "Greet by name"
bulldog issue done "greet.sh passes both tests."
