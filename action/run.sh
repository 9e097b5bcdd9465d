#!/usr/bin/env bash
# Runs truce with the words in ARGS. They are split, but never expanded or run.
set -ef
# shellcheck disable=SC2086 # splitting is the point, and -f turns globs off
exec truce $ARGS
