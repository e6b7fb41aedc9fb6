#!/usr/bin/env bash
# The program behind every test plugin. It reads its start, and follows the script beside its link.

# shellcheck disable=SC2034 # The script uses it.
read -r start
# shellcheck source=/dev/null
. "${0%/*}/script"
