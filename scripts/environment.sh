# shellcheck shell=bash
# Sourced by every script: moves to the top of the source tree and names the folders they share.

script_path=$(realpath "$0")
BUILD_DIR=$(realpath -m "${BUILD_DIR:-$(dirname "${BASH_SOURCE[0]}")/../build}")
DEPS_DIR=$(realpath -m "${DEPS_DIR:-$(dirname "${BASH_SOURCE[0]}")/../.deps}")
export BUILD_DIR DEPS_DIR
export PATH=$DEPS_DIR/venv/bin:$PATH
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    say "$@"
    exit 2
}

# Prints the comment that opens the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$script_path"
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output status=0
    output=$("$@" 2>&1) || status=$?
    ((status == 0)) || printf '%s\n' "$output" >&2
    return "$status"
}

# configure FOLDER [OPTION...]: sets a build folder up, or brings its options in line.
configure() {
    local folder=$1
    shift
    if [[ ! -f $folder/build.ninja ]]; then
        quietly meson setup "$folder" "$@" || return
    elif [[ $(cat "$folder/.options" 2>/dev/null) != "$*" ]]; then
        quietly meson setup --reconfigure "$folder" "$@" || return
    fi
    printf '%s\n' "$*" >"$folder/.options"
}

# Prints the path of a program that installs conda-forge's packages, if there is one.
find_conda() {
    type -P micromamba mamba conda | head -n 1 || true
}

# The value of Meson's werror option: in CI, warnings are errors.
werror() {
    [[ ${CI-} == true ]] && echo true || echo false
}

# configure_tests FOLDER [OPTION...]
configure_tests() {
    configure "$1" -Dtests=true "-Dwerror=$(werror)" "${@:2}"
}

# build_with_tests FOLDER
build_with_tests() {
    configure_tests "$1"
    quietly ninja -C "$1"
}
