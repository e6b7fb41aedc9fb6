#!/bin/sh
# The agents that a kept demo adds. Each plays the part that its argument names, and reports what it
# does through the events file. Their tokens and costs are made up.
set -eu

report() { printf '%s\n' "$1" >>"$BULLDOG_EVENTS_FILE"; }
say() { report "{\"type\": \"text\", \"text\": \"$1\"}"; }
spend() {
    report "{\"type\": \"usage\", \"model\": \"demo-script\", \"inputTokens\": $1, \"costUsd\": $2}"
}

# Turns text into the inside of a JSON string.
quote() { awk '{ gsub(/\\/, "&&"); gsub(/"/, "\\\""); gsub(/\t/, "\\t"); printf "%s\\n", $0 }'; }

calls=0
call() {
    calls=$((calls + 1))
    report "{\"type\": \"tool_call\", \"id\": \"$calls\", \"tool\": \"$1\", \"input\": {\"$2\": \"$3\"}}"
}

run() {
    call Bash command "$1"
    failed=false
    output=$(sh -c "$1" 2>&1) || failed=true
    output=$(echo "$output" | quote)
    report "{\"type\": \"tool_result\", \"id\": \"$calls\", \"output\": \"$output\", \"failed\": $failed}"
}

# Replaces a file with stdin.
write() {
    call Edit path "$1"
    cat >"$1"
    git add --intent-to-add "$1"
    patch=$(git diff -- "$1" | quote)
    report "{\"type\": \"diff\", \"id\": \"$calls\", \"path\": \"$1\", \"patch\": \"$patch\"}"
    report "{\"type\": \"tool_result\", \"id\": \"$calls\"}"
}

case $1 in
build)
    say "I will add the flag, and then run the tests."
    write greet.sh <<'CODE'
# Usage: greet.sh [--shout] [NAME]
if [ "${1:-}" = --shout ]; then
    shift
    sh "$0" "$@" | tr '[:lower:]' '[:upper:]'
else
    echo "Hello, ${1:-world}!"
fi
CODE
    run "sh test.sh"
    spend 48000 0.62
    bulldog issue done "greet.sh takes --shout."
    ;;
ask)
    spend 9000 0.11
    if [ "$PAPERCLIP_WAKE_REASON" = issue_assigned ]; then
        bulldog issue ask "Which language should come first?" --option Spanish --option Japanese
    else
        bulldog issue done "Noted, thank you."
    fi
    ;;
buy)
    spend 6000 0.08
    if [ "$PAPERCLIP_WAKE_REASON" = issue_assigned ]; then
        bulldog approval request "Buy the domain greeter.example, for \$12 a year"
    else
        bulldog issue done "Noted, thank you."
    fi
    ;;
fail)
    spend 4000 0.05
    say "Publishing version 1.0."
    if [ -z "${REGISTRY_TOKEN:-}" ]; then
        echo "REGISTRY_TOKEN is not set" >&2
        exit 3
    fi
    bulldog issue done "Published."
    ;;
work)
    say "I will write a test for a name with **spaces around it**, watch it fail, and then mend \`greet.sh\`."
    run "cat greet.sh"
    write test.sh <<CODE
$(cat test.sh)
check "\$(sh greet.sh '  Ada ')" "Hello, Ada!"
CODE
    run "sh test.sh"
    spend 31000 0.41
    say "It fails as it should: the spaces reach the greeting. I will take a few minutes over this, so that you can watch a live run."
    sleep 300
    write greet.sh <<'CODE'
name=$(echo "${1:-world}" | xargs)
echo "Hello, $name!"
CODE
    run "sh test.sh"
    spend 52000 0.68
    bulldog issue done "Spaces around a name are dropped."
    ;;
esac
