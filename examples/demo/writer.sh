#!/bin/sh
# Documents the command with its real output. Its branch starts from the coder's work.
set -eu

cat >>README.md <<MANUAL

    \$ sh greet.sh Ada
    $(sh greet.sh Ada)
MANUAL
echo "Added an example to README.md."

bulldog issue done "The README shows a real run of greet.sh."
