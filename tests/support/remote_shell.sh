#!/bin/sh
# Stands in for ssh. The command runs on this machine, but with a bare environment and not below
# the caller. Calls are logged beside this script, where a file can also make hosts slow or fail.
here=$(dirname "$0")
while [ "${1#-}" != "$1" ]; do shift; done
host=$1
shift
echo "$host $*" >> "$here/calls"
[ -e "$here/silent.$host" ] && exec sleep 60
[ -e "$here/refusing.$host" ] && { echo "$host: Connection refused" >&2; exit 255; }
[ -e "$here/slow" ] && set -- "sleep 1; $*"
echo "Welcome to $host" >&2
# Two daemons of Open MPI that share a temporary folder overwrite each other's files, and crash.
mkdir -p "$here/tmp.$host"
# With HANGS_UP the command loses its output when this script is killed, as it does with ssh.
# The script may be dead before the relay has asked to die with it.
relay() {
    [ -n "$HANGS_UP" ] || exec cat
    exec setpriv --pdeathsig KILL sh -c "[ \$PPID = $$ ] && exec cat"
}
setsid --fork env -i PATH="$PATH" HOME="$HOME" TMPDIR="$here/tmp.$host" \
    ${OWN_HOST_NAMES:+unshare --uts} sh -c "${OWN_HOST_NAMES:+hostname $host;} $*" | relay
