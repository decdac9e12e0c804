# shellcheck shell=bash
# Shared by the run scripts: gets what a build needs, and configures a build folder under .build.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# present KIND:NAME: whether a program, a pkg-config package, a header or a Debian package is there.
present() {
    local name=${1#*:}
    case $1 in
    program:*) command -v "$name" ;;
    library:*) pkg-config --exists "$name" ;;
    header:*) echo "#include <$name>" | c++ -E -x c++ - ;;
    office:*) test -e "$(dirname "$(realpath "$(command -v soffice)")")/$name" ;; # a part of LibreOffice
    debian:*) ! command -v dpkg-query || dpkg-query -W -f '${Status}' "$name" | grep 'ok installed' ;;
    esac >/dev/null 2>&1
}

# need KIND:NAME=DEBIAN_PACKAGE...: installs what is missing on Debian, and never removes a package.
# Elsewhere, names it and fails.
need() {
    local item names=() packages=() as_root=()
    for item in "$@"; do
        present "${item%=*}" && continue
        names+=("${item%=*}")
        packages+=("${item#*=}")
    done
    ((${#packages[@]})) || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    if present program:apt-get && present "program:${as_root[0]:-env}"; then
        echo "Installing ${packages[*]}" >&2
        "${as_root[@]}" apt-get update -qq >&2 || true
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-remove --no-install-recommends "${packages[@]}" >&2 && return 0
    fi
    echo "Please install: ${names[*]#*:} (on Debian: apt-get install ${packages[*]})" >&2
    return 1
}

need_core() {
    need program:cc=gcc program:meson=meson program:ninja=ninja-build program:pkg-config=pkg-config \
        library:libxxhash=libxxhash-dev
    # Debian's gcc only recommends the C library's headers.
    echo '#include <stdio.h>' | cc -E - >/dev/null 2>&1 || need debian:libc6-dev=libc6-dev
}

# What the library taula-text needs beyond the core.
need_text() {
    need library:zlib=zlib1g-dev library:libzstd=libzstd-dev library:libzip=libzip-dev library:expat=libexpat1-dev \
        library:xlsxwriter=libxlsxwriter-dev
}

# What the program `taula` needs beyond the core, with its inspector.
need_inspector() {
    need_text &&
        need program:c++=g++ library:sqlite3=libsqlite3-dev library:libedit=libedit-dev &&
        need header:civetweb.h=libcivetweb-dev
}

need_tests() {
    need_core
    need program:c++=g++ library:criterion=libcriterion-dev library:sqlite3=libsqlite3-dev \
        program:sqlite3=sqlite3 program:git=git program:lua5.4=lua5.4 library:lua5.4=liblua5.4-dev program:curl=curl \
        program:cmake=cmake program:node=nodejs
    need office:libsclo.so=libreoffice-calc-nogui || echo "The test against LibreOffice Calc will be skipped." >&2
    need_inspector
}

need_linters() {
    need program:clang=clang program:clang-format=clang-format program:clang-tidy=clang-tidy \
        program:shellcheck=shellcheck program:luacheck=lua-check
}

# Gets the benchmark's peers, as far as it can. Some go to the folder $peers; $peers_found names them all.
need_peers() {
    local peer
    peers=$root/.build/peers peers_found=
    need program:c++=g++
    for peer in header:boost/unordered/unordered_flat_map.hpp=libboost1.81-dev library:absl_flat_hash_map=libabsl-dev \
        library:sqlite3=libsqlite3-dev header:civetweb.h=libcivetweb-dev library:libedit=libedit-dev; do
        need "$peer" && peers_found+=" $peer"
    done
    need_text && peers_found+=" text"
    if [ ! -d "$peers/include/ankerl" ] || [ ! -d "$peers/include/entt" ]; then
        if present program:micromamba; then
            quietly micromamba create -y -p "$peers" -c conda-forge --no-deps unordered_dense=4.8.1 entt=3.16.0 || true
        else
            echo "With micromamba on the PATH, unordered_dense and EnTT would be fetched from conda-forge." >&2
        fi
    fi
    peers_found+=" $(ls "$peers/include" 2>/dev/null || true)"
}

# build NAME [MESON OPTION]...: builds .build/NAME, showing its output only on failure. It starts afresh when the
# options, the compilers or $BUILT_WITH have changed. $GOALS may name the only things to build.
build() {
    local goals folder=$root/.build/$1 wanted="${CC:-} ${CXX:-} ${BUILT_WITH:-} $*"
    [[ $1 =~ ^[A-Za-z0-9_][A-Za-z0-9_-]*$ ]] || { echo "'$1' is not a name for a build folder" >&2 && return 2; }
    shift
    if [ "$(cat "$folder/wanted" 2>/dev/null)" != "$wanted" ]; then
        rm -rf "$folder"
        quietly meson setup "$folder" "$root" "$@"
        echo "$wanted" >"$folder/wanted"
    fi
    read -ra goals <<<"${GOALS:-all}"
    quietly ninja -C "$folder" "${goals[@]}"
}

build_bench() {
    need_core
    need_peers
    BUILT_WITH=$peers_found build bench -Dbench=enabled -Dtests=disabled -Dexamples=disabled -Dpeers="$peers/include"
}

quietly() {
    local output
    output=$("$@" 2>&1) && return 0
    echo "$output" >&2
    return 1
}

# await FOLDER PID:NAME...: waits for jobs that each write to FOLDER/NAME.log, shows the logs, and names those that fail.
await() {
    local job failed=()
    for job in "${@:2}"; do
        wait "${job%:*}" || failed+=("${job#*:}")
        sed "s/^/${job#*:}: /" "$1/${job#*:}.log"
    done
    ((${#failed[@]} == 0)) || { echo "failed: ${failed[*]}" >&2 && return 1; }
}
