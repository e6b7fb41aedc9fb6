#!/bin/sh
# Writes the code, with a slip in it. Bulldog commits and checks what it leaves, and sends it back.
set -eu

if [ "$PAPERCLIP_WAKE_REASON" = verify_failed ]; then
    cat >greet.sh <<'CODE'
echo "Hello, ${1:-world}!"
CODE
    echo "The comma was missing. Mended it."
else
    cat >greet.sh <<'CODE'
echo "Hello ${1:-world}!"
CODE
    echo "Wrote greet.sh. That should do."
fi

bulldog issue done "greet.sh greets by name."
