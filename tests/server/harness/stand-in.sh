#!/bin/sh
# The program behind every stand-in. It is started through a link, and follows the script beside that.

# shellcheck source=/dev/null
. "$0.sh"
