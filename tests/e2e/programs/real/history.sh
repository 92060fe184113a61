#!/usr/bin/env bash
# Makes, packs, clones and searches a repository. git uses threads, hooks and helper processes.
set -e

export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
for role in AUTHOR COMMITTER; do
    export "GIT_${role}_NAME=Tester" "GIT_${role}_EMAIL=tester@example.com"
    export "GIT_${role}_DATE=2001-02-03T04:05:06Z"
done

git init --quiet --initial-branch=main origin
mkdir -p origin/.git/hooks
printf '#!/bin/sh\necho hook ran\n' >origin/.git/hooks/pre-commit
chmod +x origin/.git/hooks/pre-commit
for version in 1 2 3; do
    seq "$version" "$version" 150000 >origin/numbers
    git -C origin add numbers
    git -C origin commit --quiet --message "Version $version"
done
git -C origin repack -adq --threads=2
git clone --quiet --no-local origin copy
git -C copy log --format='%H %s' --shortstat
git -C copy grep --threads=2 --count 777
git -C copy fsck
echo finished
git -C copy remote remove absent
