# What the scripts share. Each step says what it installs, and does nothing the second time.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

say() {
    echo "parallax: $*" >&2
}

# debian_packages PURPOSE PACKAGE...
debian_packages() {
    local purpose=$1 package missing=()
    shift
    if ! command -v apt-get >/dev/null; then
        say "without apt, it is up to you to provide $purpose (on Debian: $*)"
        return
    fi
    for package in "$@"; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing $purpose with apt: ${missing[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    "${apt[@]}" update >&2
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >&2
}

# is_current FOLDER LOCK: whether a Python environment was completed from this lock, in this place.
is_current() {
    [[ -f $1/lock ]] && cmp -s <(echo "$1" && cat "$2") "$1/lock"
}

# mark_current FOLDER LOCK
mark_current() {
    { echo "$1" && cat "$2"; } >"$1/lock"
}

# python_environment FOLDER LOCK [VENV_OPTION...]
python_environment() {
    python3 -c 'import ensurepip' 2>/dev/null || debian_packages "Python's venv" python3-venv
    python3 -m venv --clear "${@:3}" "$1"
    "$1/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps -r "$2" >&2
}
