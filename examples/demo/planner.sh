#!/bin/sh
# The lead. It splits a task into parts, ends its turn, and checks the work when the parts are done.
#
# Bulldog starts an agent in the project's folder, with `bulldog` on its PATH. Commands act on the
# issue for which it was woken.
set -eu

if [ "$PAPERCLIP_WAKE_REASON" = issue_children_completed ]; then
    echo "Every part is done. Checking the result."
    sh test.sh
    git log --format='%an: %s' --reverse
    bulldog issue done "greet.sh is written, tested and documented."
    exit
fi

echo "This needs a test, the code and a manual. The test comes first."

# `delegate` answers with a sentence whose first word is the new issue's key.
answer=$(bulldog issue delegate --to tester "Write a failing test for greet.sh")
test_issue=${answer%% *}
echo "$answer"

answer=$(bulldog issue delegate --to coder "Make the test pass" --after "$test_issue")
code_issue=${answer%% *}
echo "$answer"

bulldog issue delegate --to writer "Describe greet.sh in the README" --after "$code_issue"
