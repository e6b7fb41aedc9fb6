#!/usr/bin/env bash
# The program behind every test agent. It is started through a link in the agent's desk, records
# its start there, and then follows the agent's script, or else the test's orders.

if [[ ${1:-} == --version ]]; then
    echo "2.1.358 (Claude Code)"
    exit
fi

# A question about its sign-in is no run.
[[ ${1:-} != auth ]] || exit

DESK=${0%/*}
SEAT=$DESK/$PAPERCLIP_RUN_ID

# The lock lasts as long as this process or any child of it.
if [[ -n ${PAPERCLIP_TASK_ID:-} ]]; then
    exec 9>>"$DESK/../issue-$PAPERCLIP_TASK_ID"
    flock --nonblock 9 || echo "$PAPERCLIP_RUN_ID" >>"$DESK/../overlaps"
fi

if [[ -f $DESK/script ]]; then
    echo "$PAPERCLIP_RUN_ID $$ $PAPERCLIP_API_KEY" >>"$DESK/starts"
    # shellcheck source=/dev/null
    . "$DESK/script"
    exit
fi

mkdir "$SEAT"
cat >"$SEAT/stdin"
mkfifo "$SEAT/bell"
exec 8<>"$SEAT/bell"
echo "$PAPERCLIP_RUN_ID $$ $PAPERCLIP_API_KEY" >>"$DESK/starts"

# `test` links to the test's own process, so that no agent outlives a test that was killed.
next=0
while [[ -e $DESK/test ]]; do
    if [[ -f $SEAT/order-$next ]]; then
        # shellcheck source=/dev/null
        . "$SEAT/order-$next"
        : >"$SEAT/done-$next"
        next=$((next + 1))
    else
        read -r -t 1 -u 8
    fi
done
