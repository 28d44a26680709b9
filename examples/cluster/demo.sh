#!/bin/sh
# Lists, calibrates and uses three nodes on this machine, and leaves nothing running.
#
#     demo.sh BUILD    where BUILD holds the programs hpart and cluster
set -eu
here=$(dirname "$0")
build=${1:?usage: demo.sh BUILD}

if [ "${2-}" != --beside-nodes ]; then
    "$build/hpart" node install
    echo "Starting three nodes of one core, each with an sshd, on links of 1 Gbit/s, in network namespaces"
    export NODE_HPART="$build/hpart"
    exec bash "$here/nodes.sh" -n 3 -r 1gbit sh "$0" "$build" --beside-nodes
fi

# These nodes will be gone, so they stay out of the machine's own profile.
unset HPART_SPLIT HPART_SCHEDULER
export HPART_DEVICES=remote HPART_PROFILE="$build/cluster-profile.json"
rm -f "$HPART_PROFILE"
show() {
    printf '\n$ %s\n' "$*"
    "$@"
}
echo "HPART_NODES=$HPART_NODES HPART_DEVICES=$HPART_DEVICES"
show "$build/hpart" node install "$HPART_NODES"
show "$build/hpart" calibrate --budget 3s --platform "$build/cluster.platform"
show "$build/hpart" devices
# The planner's shares stay as they are: ten steps are too few to learn from.
show env HPART_SCHEDULER=static "$build/cluster"
