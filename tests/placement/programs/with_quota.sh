#!/bin/sh
# with_quota.sh PERCENT COMMAND... runs the command in a new cgroup below its own, whose quota is that
# part of one processor. It exits with 77 where it may not make one.
percent=$1
shift
own=$(sed -n 's/^[0-9]*:\([a-z]*,\)*cpu\(,[a-z]*\)*:/cpu/p' /proc/self/cgroup)
parent=/sys/fs/cgroup/${own:-$(sed -n 's/^0:://p' /proc/self/cgroup)}
group=$parent/heddle-quota-$$
mkdir "$group" || exit 77
trap 'rmdir "$group"' EXIT
trap 'exit 143' INT TERM
if [ -n "$own" ]; then
    echo 20000 >"$group/cpu.cfs_period_us" && echo $((percent * 200)) >"$group/cpu.cfs_quota_us" || exit 77
else
    echo "$((percent * 200)) 20000" >"$group/cpu.max" || exit 77
fi
sh -c 'echo $$ >"$0/cgroup.procs" || exit 77; exec "$@"' "$group" "$@"
