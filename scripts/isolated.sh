#!/usr/bin/env bash
# Run a command in a network namespace that has only loopback, so that no test server listens on a
# real address and no connector can reach a real cloud.
#   scripts/isolated.sh COMMAND [ARGUMENT]...
set -euo pipefail
[ "$(id -u)" = 0 ] || user=--map-root-user
exec unshare ${user:-} --net sh -ec 'ip link set lo up; exec "$@"' sh "$@"
