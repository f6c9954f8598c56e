# Runs a CMS manager as an interactor: manage.sh streams|fifos TO_MANAGER TO_SOLUTION PRINTED COMMAND...
mode=$1 to_manager=$2 to_solution=$3 printed=$4
shift 4
exec 3<&0 4>&1 </dev/null >/dev/null

# Opening a FIFO waits for the other side. This stands in for a side that has gone.
release() {
    while :; do
        : <>"$to_manager" <>"$to_solution"
        sleep 0.02
    done
}

if [ "$mode" = streams ]; then
    (exec 4>&- 2>/dev/null; exec cat <&3 >"$to_manager") &
    (exec 2>/dev/null; exec cat <"$to_solution" >&4) &
    replies=$!
else
    (exec 4>&- 2>/dev/null; cat <&3; release) &
fi
exec 4>&-

trap '' PIPE
"$@" "$to_manager" "$to_solution" <input.txt >"$printed" 3<&- || exit

if [ "$mode" = streams ]; then
    (exec 2>/dev/null; release) &
    wait "$replies"
else
    cat <&3 # outlasting the solution lets its crash count before the manager's verdict
fi
exit 0
