# shellcheck shell=sh
# A forge that has one pull request at most. It records each call, and keeps its state beside itself.

echo "$*" >>"$0.calls"
url=https://forge.example/pull/1
for origin; do :; done
on_origin() { git -C "${origin#file://}" "$@"; }

if [ -e "$0.signed-out" ]; then
    echo "To get started with GitHub CLI, please run:  gh auth login" >&2
    exit 4
elif [ "$2" = create ]; then
    echo "$4" >"$0.head"
    echo "$url"
elif [ ! -e "$0.head" ]; then
    echo "[]"
else
    head=$(on_origin rev-parse "$(cat "$0.head")") || exit
    if [ "$2" = merge ]; then
        [ "$6" = "$head" ] && on_origin update-ref refs/heads/main "$head"
        exit
    fi
    state='"state": "OPEN", "mergeCommit": null'
    if on_origin merge-base --is-ancestor "$head" main; then
        state="\"state\": \"MERGED\", \"mergeCommit\": {\"oid\": \"$head\"}"
    fi
    echo "[{\"url\": \"$url\", \"headRefOid\": \"$head\", \"isCrossRepository\": false, $state}]"
fi
