#!/bin/sh
# Documents the command with its real output.
set -eu

cat >>README.md <<MANUAL

    \$ sh greet.sh Ada
    $(sh greet.sh Ada)
MANUAL
echo "Added an example to README.md."

git commit --quiet --all --message "Show how to greet"
bulldog issue done "The README shows a real run of greet.sh."
