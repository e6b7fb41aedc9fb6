#!/bin/sh
# The lead. It splits a task into parts, ends its turn, and looks at the work when they are done.
#
# Bulldog starts an agent in its issue's own worktree, with `bulldog` on its PATH. Commands act on
# the issue for which it was woken. Each part is merged into this issue's branch.
set -eu

if [ "$PAPERCLIP_WAKE_REASON" = issue_children_completed ]; then
    echo "Every part is on my branch. It has:" *
    bulldog issue done "greet.sh is written, tested and documented."
    exit
fi

echo "This needs the code, and then another test and a manual."

# `delegate` answers with a sentence whose first word is the new issue's key.
answer=$(bulldog issue delegate --to coder "Write greet.sh")
code_issue=${answer%% *}
echo "$answer"

bulldog issue delegate --to tester "Test the default name" --after "$code_issue"
bulldog issue delegate --to writer "Describe greet.sh in the README" --after "$code_issue"
