#!/usr/bin/env bash
# Runs a command beside a small cluster on this machine.
#
#     nodes.sh [-n NODES] [-d DEVICES] [-r RATE[,RATE...]] [-h RATE] [-s NICE[,NICE...]]
#              [-o NODES] [-p] [-t] COMMAND [ARGUMENT...]
#
#   -n  the number of nodes (default 2)
#   -d  the number of CPU devices on each (default 1), which have one core
#   -r  the rate of each node's link, as tc writes it (200mbit); the last one repeats
#   -h  the rate of the link between the command and the switch, which all nodes share
#   -s  make nodes unequally slow: a busy loop runs on each core, and each node is pinned
#       beside one with this niceness (2 leaves it 39% of the core, and 8 leaves it 14%);
#       it needs -o for all nodes, since niceness may not count between login sessions
#   -o  so many of the nodes, from the first on, run a daemon on open ports in place of sshd
#   -p  pin node k to the k-th core, counting round
#   -t  run kernels on a thread of their own, as a node of many cores does; the daemon
#       then polls for their end, which takes as much processor time again
#
# With -c alone, it only checks that it could.
#
# Each node is an sshd in a network namespace of its own, joined by a virtual switch
# to the command's, which finds them in HPART_NODES. Nothing outside can reach them,
# and they are in a process namespace that ends with this script, however it ends.
# Their keys are made for the run, and the command's ssh reads none of the user's files.
# The nodes run the program that NODE_HPART names, by default build/hpart.
#
# For tests, NODE_PIDS and SWITCH_PID name the processes whose namespaces those are.
# The switch's port to node k is portk, and to the command port0. The folder NODE_FILES
# has ssh_config, key and known_hosts, and the home of node k's user in nodek.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

fail() { echo "nodes.sh: $*" >&2; exit 1; }

if [ "${1-}" != --inside ]; then
    for tool in unshare nsenter setpriv taskset ip tc ss; do
        command -v "$tool" >/dev/null || fail "$tool is missing: install util-linux and iproute2"
    done
    for tool in ssh ssh-keygen sshd; do
        command -v "$tool" >/dev/null || fail "$tool is missing: install OpenSSH's client and server"
    done
    HPART_ENGINE=$(realpath -m "${HPART_ENGINE:-${XDG_CACHE_HOME:-$HOME/.cache}/hpart/engine}")
    NODE_HPART=$(realpath -m "${NODE_HPART:-$(dirname "$0")/../../build/hpart}")
    [ -x "$HPART_ENGINE/bin/pocld" ] || fail "no pocld in $HPART_ENGINE/bin: run hpart node install"
    namespaces=(unshare --map-root-user --net --pid --fork --kill-child --mount-proc)
    "${namespaces[@]}" true || fail "this system does not let you create namespaces; see docs/cluster.md"
    [ "$*" != -c ] || exit 0
    NODE_FILES=$(mktemp -d)
    trap 'rmdir "$NODE_FILES"' EXIT
    export HPART_ENGINE NODE_HPART NODE_FILES
    # unshare ignores INT and TERM while it waits, so it is told of this shell's end by KILL.
    trap 'exit 130' INT
    setpriv --pdeathsig KILL "${namespaces[@]}" bash "$0" --inside "$@" <&0 &
    wait $!
    exit
fi
shift
[ $$ -eq 1 ] || fail "--inside is for the script's own use"

count=2 open=0 devices=1 rates=("") nices=(0) busy="" shared="" pin="" driver=basic
while getopts n:d:r:h:s:o:pt option; do
    case $option in
        n) count=$OPTARG ;;
        d) devices=$OPTARG ;;
        r) IFS=, read -ra rates <<<"$OPTARG" ;;
        h) shared=$OPTARG ;;
        s) IFS=, read -ra nices <<<"$OPTARG"; busy=yes pin=yes ;;
        o) open=$OPTARG ;;
        p) pin=yes ;;
        t) driver=cpu ;;
        *) exit 2 ;;
    esac
done
shift $((OPTIND - 1))
[ $# -gt 0 ] || fail "no command to run"
[[ $count =~ ^[1-9][0-9]?$ ]] || fail "-n takes a number from 1 to 99, not $count"
[[ $open =~ ^(0|[1-9][0-9]?)$ ]] || fail "-o takes a number from 0 to 99, not $open"
[ "$open" -ge "$count" ] || [ -x "$NODE_HPART" ] || fail "there is no $NODE_HPART: run make build/hpart"
[ "$open" -ge "$count" ] || [ -z "$busy" ] || fail "-s needs -o $count"
[[ $devices =~ ^[1-9]$ ]] || fail "-d takes a number from 1 to 9, not $devices"
[[ ${nices[*]} =~ ^(1?[0-9]( |$))+$ ]] || fail "-s takes numbers from 0 to 19, not ${nices[*]}"

within() { nsenter --target "$1" --net "${@:2}"; }

# await COMMAND...: waits up to 20 s for a command to succeed.
await() {
    for _ in $(seq 1000); do
        if "$@"; then return; fi
        sleep 0.02
    done
    return 1
}
is_apart() { [ "$(readlink "/proc/$1/ns/net")" != "$(readlink /proc/1/ns/net)" ]; }
listens() { [ -n "$(within "$1" ss -Hltn '( sport = 2222 or sport = 11000 )')" ]; }

# new_namespace: sets holder to a process that keeps a new network namespace.
new_namespace() {
    unshare --net sleep infinity &
    holder=$!
    await is_apart "$holder" || fail "cannot create a network namespace"
}

# plug PORT PID RATE: joins a namespace to the switch, as 10.77.0.(PORT+100).
plug() {
    within "$SWITCH_PID" ip -batch - <<END
link add port$1 type veth peer name eth0 netns $2
link set port$1 master switch up
END
    within "$2" ip -batch - <<END
address add 10.77.0.$(($1 + 100))/24 dev eth0
link set eth0 up
link set lo up
END
    if [ -n "$3" ]; then
        # A bucket of more than a packet or so would let short messages beat the rate.
        local burst=1600
        case $3 in ???mbit) burst=8kb ;; ????mbit | *gbit) burst=64kb ;; esac
        within "$SWITCH_PID" tc qdisc add dev "port$1" root tbf rate "$3" burst $burst limit 8mb
        within "$2" tc qdisc add dev eth0 root tbf rate "$3" burst $burst limit 8mb
    fi
}

# make_keys: makes the keys, and an ssh for the command that knows only those.
make_keys() {
    mount -t tmpfs -o mode=700 nodes "$NODE_FILES" # which ends with the namespace
    ssh-keygen -q -t ed25519 -N "" -f "$NODE_FILES/key"
    ssh-keygen -q -t ed25519 -N "" -f "$NODE_FILES/host_key"
    echo "* $(<"$NODE_FILES/host_key.pub")" >"$NODE_FILES/known_hosts"
    cat >"$NODE_FILES/ssh_config" <<END
User node
Port 2222
IdentityFile "$NODE_FILES/key"
IdentityAgent none
UserKnownHostsFile "$NODE_FILES/known_hosts"
GlobalKnownHostsFile /dev/null
END
    mkdir "$NODE_FILES/bin"
    printf '#!/usr/bin/env bash\nexec %q -F %q "$@"\n' "$(command -v ssh)" "$NODE_FILES/ssh_config" >"$NODE_FILES/bin/ssh"
    chmod +x "$NODE_FILES/bin/ssh"
    PATH=$NODE_FILES/bin:$PATH
}

# configure_sshd HOME ADDRESS: sets server to the command of an sshd that lets in the user of that home.
configure_sshd() {
    mkdir -p "$1/.local/bin"
    ln -s "$NODE_HPART" "$1/.local/bin/hpart"
    echo "node:*:1000:1000::$1:/bin/sh" >"$1.passwd"
    cat >"$1.config" <<END
ListenAddress $2:2222
HostKey "$NODE_FILES/host_key"
AuthorizedKeysFile "$NODE_FILES/key.pub"
AuthenticationMethods publickey
StrictModes no
PidFile none
SetEnv PATH=/usr/bin:/bin "TMPDIR=$1" "HPART_ENGINE=$HPART_ENGINE" $(printf '"%s" ' "${settings[@]}")
END
    # An sshd that is not root's changes to no other user, and this namespace has none.
    # shellcheck disable=SC2016 # for the inner shell
    server=(unshare --mount sh -c 'mount --bind "$0" /etc/passwd && exec "$@"' "$1.passwd"
        unshare --map-user=1000 --map-group=1000 "$(command -v sshd)" -D -e -f "$1.config")
}

make_keys
new_namespace
SWITCH_PID=$holder
within "$SWITCH_PID" ip link add switch up type bridge
plug 0 1 "$shared"

mapfile -t cores < <(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status | tr , '\n' |
    while IFS=- read -r first last; do seq "$first" "${last:-$first}"; done)
nodes=() pids=() drivers=$driver range=""
for ((d = 1; d < devices; d++)); do drivers+=" $driver" range=/0-$d; done
settings=("OCL_ICD_VENDORS=$HPART_ENGINE/etc/OpenCL/vendors" "POCL_DEVICES=$drivers" POCL_CPU_MAX_CU_COUNT=1
    "POCL_CACHE_DIR=${POCL_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/pocl/kcache}")
for k in $(seq "$count"); do
    new_namespace
    plug "$k" "$holder" "${rates[k - 1]-${rates[-1]}}"
    address=10.77.0.$((k + 100))
    if [ "$k" -le "$open" ]; then
        # A daemon that waits for its callers to come back never pauses to tidy up after one.
        server=(env "${settings[@]}" POCLD_ALLOW_CLIENT_RECONNECT=1 "$HPART_ENGINE/bin/pocld" -a "$address" -p 10998)
        nodes+=("$address$range")
    else
        configure_sshd "$NODE_FILES/node$k" "$address"
        nodes+=("ssh://$address$range")
    fi
    nice -n "${nices[k - 1]-${nices[-1]}}" \
        nsenter --target "$holder" --net ${pin:+taskset -c "${cores[(k - 1) % ${#cores[@]}]}"} \
        "${server[@]}" >>"${NODE_LOG:-/dev/null}" 2>&1 &
    pids+=($!)
    disown
done
for pid in "${pids[@]}"; do
    await listens "$pid" || fail "a node did not start; set NODE_LOG to a file to see why"
done
for core in ${busy:+"${cores[@]:0:count}"}; do
    taskset -c "$core" sh -c 'while :; do :; done' &
    disown
done

HPART_NODES=$(IFS=,; echo "${nodes[*]}") NODE_PIDS=${pids[*]}
export HPART_NODES NODE_PIDS SWITCH_PID
# Not exec: the first process of a namespace is deaf to signals that it has no handler for.
"$@" || exit
