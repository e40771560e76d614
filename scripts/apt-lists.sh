# Sourced by the scripts that download Debian's packages without installing them.
# shellcheck shell=bash

# The mirror from which this machine takes its own release, or with "-security" its security updates.
own_mirror() {
    local release
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)${1:-}
    # shellcheck disable=SC2016 # The format is apt's.
    apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $release" \
        'Component: main' | sed -n 1p | grep . ||
        { echo "apt has no source for $release: add one, by that name" >&2 && return 1; }
}

# use_own_lists FOLDER ARCHITECTURE bookworm|trixie-backports
# Sets apt_options so that apt works in FOLDER, and the system's sources stay as they are.
use_own_lists() {
    local apt=$1 mirror keys="[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
    mkdir -p "$apt/lists/partial" "$apt/archives/partial"
    mirror=$(own_mirror) || return
    echo "deb $keys $mirror $3 main" >"$apt/sources.list"
    if [ "$3" = bookworm ]; then
        mirror=$(own_mirror -security) || return
        echo "deb $keys $mirror $3-security main" >>"$apt/sources.list"
    fi
    apt_options=(-o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts=-
        -o Dir::State="$apt" -o Dir::State::status=/dev/null -o Dir::Cache="$apt"
        -o APT::Architecture="$2" -o APT::Architectures="$2" -o APT::Sandbox::User=root
        -o Acquire::Languages=none -o Debug::NoLocking=true)
    apt-get "${apt_options[@]}" update -qq --error-on=any
}
