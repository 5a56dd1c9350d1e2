# Debian 13 for another architecture or with another Mesa, unpacked beside the checkout's builds, and
# the command line built to run there. Needs setup.sh.

roots=$root/target/roots

# debian_root NAME ARCHITECTURE PACKAGE...
# A package may be named as PACKAGE/trixie-backports. Prints the folder.
debian_root() {
    local folder=$roots/$1 architecture=$2 mirror=http://deb.debian.org/debian
    shift 2
    if [[ $(cat "$folder.packages" 2>/dev/null) != "$*" ]]; then
        debian_packages "a way to unpack Debian" mmdebstrap debian-archive-keyring
        say "unpacking Debian 13 for $architecture with $* into $folder"
        rm -rf "$folder"
        mkdir -p "$roots"
        mmdebstrap --quiet --variant=extract --skip=check/qemu --architectures="$architecture" \
            --aptopt='APT::Solver::Strict-Pinning "false"' \
            --include="base-files $*" trixie "$folder" \
            "deb $mirror trixie main" "deb $mirror trixie-backports main" >&2 || exit
        echo "$*" >"$folder.packages"
    fi
    echo "$folder"
}

# build_command_line ARCHITECTURE
# Prints the program.
build_command_line() {
    if [[ $1 == amd64 ]]; then
        cargo build --manifest-path "$root/Cargo.toml" --locked --release --bin parallax >&2 || exit
        echo "$root/target/release/parallax"
        return
    fi
    local target=aarch64-unknown-linux-gnu
    debian_packages "a cross compiler and QEMU" gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user-static
    [[ -d $(rustc --print target-libdir --target $target) ]] || rustup target add $target >&2
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
        cargo build --manifest-path "$root/Cargo.toml" --locked --release --bin parallax --target $target >&2 || exit
    echo "$root/target/$target/release/parallax"
}
