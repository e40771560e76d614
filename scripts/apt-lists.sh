# Sourced by the scripts that download Debian's packages without installing them.
# shellcheck shell=bash

# use_own_lists FOLDER ARCHITECTURE bookworm|trixie-backports
# Sets apt_options so that apt works in FOLDER, and the system's sources stay as they are.
use_own_lists() {
    local apt=$1 keys="[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
    mkdir -p "$apt/lists/partial" "$apt/archives/partial"
    echo "deb $keys http://deb.debian.org/debian $3 main" >"$apt/sources.list"
    [ "$3" != bookworm ] ||
        echo "deb $keys http://deb.debian.org/debian-security $3-security main" >>"$apt/sources.list"
    apt_options=(-o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts=-
        -o Dir::State="$apt" -o Dir::State::status=/dev/null -o Dir::Cache="$apt"
        -o APT::Architecture="$2" -o APT::Architectures="$2" -o APT::Sandbox::User=root
        -o Acquire::Languages=none -o Debug::NoLocking=true)
    apt-get "${apt_options[@]}" update -qq --error-on=any
}
