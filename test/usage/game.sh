#!/usr/bin/env bash
# The game loop example: each rocket rides the ship until its launch, and then bursts once, on time and in its place.
# The lighthouse and the disabled flames are never among the nodes that move.
# shellcheck source=test/usage/common.sh
. "$(dirname "$0")/common.sh"

"$build_root/docs/examples/game" | diff - <(
    cat <<'END'
frame 12: a burst at (5, 23); nodes moved: 7, lights on: 2
frame 20: a burst at (9, 33); nodes moved: 6, lights on: 2
frame 28: a burst at (13, 43); nodes moved: 4, lights on: 1
END
)
