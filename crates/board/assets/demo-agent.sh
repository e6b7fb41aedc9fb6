#!/bin/sh
# The agent that the board's first run offers. It calls no model and changes no file.
set -eu

say() {
    printf '{"type": "text", "text": "%s"}\n' "$1" >>"$BULLDOG_EVENTS_FILE"
    sleep 1
}

say "I am a short script, standing in for a coding agent. Bulldog woke me because this issue was **assigned** to me."
say "First I read the issue, as a real agent would:"
bulldog issue show
say "A real agent would now edit files and run the tests, and you would see each step here."
say "I have nothing to change, so I hand the issue in."
bulldog issue 'done' "This was a demonstration, and nothing was changed."
