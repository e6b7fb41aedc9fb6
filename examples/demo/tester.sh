#!/bin/sh
# Writes the test, and makes sure that it fails while there is no code.
set -eu

cat >test.sh <<'TEST'
set -e
[ "$(sh greet.sh Ada)" = "Hello, Ada!" ]
[ "$(sh greet.sh)" = "Hello, world!" ]
echo "2 tests passed"
TEST

if sh test.sh 2>/dev/null; then
    bulldog issue block "The test passes before there is any code. Is this work still needed?"
    exit
fi

echo "Wrote test.sh. It fails, as it should."
git add test.sh
git commit --quiet --message "Test the greeting"
bulldog issue done "test.sh checks a name and the default."
