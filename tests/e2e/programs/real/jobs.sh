#!/usr/bin/env bash
# Pipelines, subshells, jobs, traps and signal state, as a shell script sees them.

count_up() {
    local step total=0
    for ((step = 0; step < $1; step++)); do total=$((total + step)); done
    echo "$total"
}

echo "sum $(count_up 40000)"
seq 20000 | sort -r | tail -n 2
echo "pipeline ${PIPESTATUS[*]}"
diff <(count_up 100) <(count_up 101)

count_up 5000 >first &
count_up 6000 >second &
wait
cat first second

coproc cat
echo echoed >&"${COPROC[1]}"
read -r answer <&"${COPROC[0]}"
echo "$answer"

trap 'echo caught PROF' PROF
kill -PROF $$
trap '' PROF
bash -c 'trap -p PROF; kill -PROF $$; echo survived'
trap - PROF
timeout --preserve-status -s PROF 0.05 sleep 10
echo "timeout $?"

ls /proc/self/fd
./absent
echo "absent $?"
trap 'echo finished' EXIT
exit 2
