#!/usr/bin/env bash
# Has the command of release 5390bce write the jobs that tests/earlier_defaults.rs resumes: write.sh TOK
set -euo pipefail
tok=$(realpath "$1")
cd "$(dirname "$0")"

# A bad line stops each job after some shards, unless it is skipped.
job() {
    pack=("$tok" pack --tokenizer ../released/6234821/tokenizers/wordpiece.tok --shard-tokens 20 "${@:2}")
    "${pack[@]}" --out "$1-finished" --skip-bad-lines
    if "${pack[@]}" --out "$1-stopped"; then exit 1; fi
}
job folder corpus corpus/b.csv
job shuffled --shuffle corpus
job tsv --field text quotes.tsv
