#!/bin/sh
# Gives a kept demo something on every page of the board, with the commands that a person would use.
#
# Usage: furnish.sh BULLDOG CREW_SCRIPT
set -eu
binary=$1 crew=$2
bulldog() { "$binary" "$@"; }

hire() {
    bulldog agent create "$1" --title "$2" --reports-to planner --budget 20 -- sh "$crew" "$3"
}

file() {
    title=$1
    shift
    bulldog issue create "$title" --project greeter "$@"
}

bulldog budget set 50
bulldog project edit greeter --delivery review
bulldog agent edit planner --title "Team lead" --role pm
for agent in tester coder writer; do bulldog agent edit "$agent" --reports-to planner; done
hire Bo Engineer build
hire Ada Engineer work
hire Ned Translator ask
hire Kit Marketer buy
hire Fay "Release manager" fail

file "Let the greeting shout" --to bo -d "Add \`--shout\`, which prints the greeting in **capitals**."
file "Greet in other languages" --to ned
answer=$(file "Publish version 1.0" --to fay --priority high)
file "Announce the release" --to writer --after "${answer%% *}"
file "Trim the spaces around a name" --to ada
file "Give the project a home page" --to kit
file "Write a manual page" --priority low

bulldog routine add "Check the README against the code" --agent writer --project greeter --cron "0 9 * * 1"
echo "a-made-up-key" | bulldog secret set TRANSLATION_KEY --agent ned
bulldog people invite grace@example.com

mkdir house-style
cat >house-style/SKILL.md <<'SKILL'
---
name: house-style
description: How this team writes shell scripts.
---

Keep to POSIX `sh`, quote every variable, and add a line to `test.sh` for each change.
SKILL
bulldog skill import house-style --agent bo
