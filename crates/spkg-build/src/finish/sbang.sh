#!/bin/sh
# Runs a script whose interpreter line is too long for the kernel. Such a script starts with
#
#     #!/bin/sh /path/to/sbang
#
# and has its real interpreter on the second line, in a comment of its own language.

fail() {
    echo "sbang: $1" >&2
    exit 1
}

[ -f "$1" ] || fail "${1:-the script}: no such file"
{ read -r _ && read -r second; } < "$1"

case $second in
    '#!'* | '//!'* | '--!'*) interpreter=${second#*!} ;;
    '<?php #!'*) interpreter=${second#*!} && interpreter=${interpreter% \?>} ;;
    *) fail "$1 names no interpreter on its second line" ;;
esac

# The line is split into words, but the words are not patterns.
set -f
for word in $interpreter; do
    case ${word##*/} in
        env) continue ;;
        sbang) fail "$1 names sbang as its interpreter" ;;
        # These two would obey the first line themselves, and come back here.
        perl | perl[0-9]* | ruby | ruby[0-9]*) interpreter="$interpreter -x" ;;
    esac
    break
done
# shellcheck disable=SC2086
exec $interpreter "$@"
