#!/usr/bin/env bash
# Has a release's command write the files that tests/released.rs opens: write.sh TOK FOLDER
# Each release gets a folder of its own, named after its commit, which never changes again.
set -euo pipefail
tok=$(realpath "$1")
cd "$(dirname "$0")"
mkdir "$2" "$2/tokenizers"
cd "$2"

train() { "$tok" train --input lines -o "tokenizers/$1" "${@:2}" ../corpus.txt; }
for end in json tok; do
    train byte-bpe.$end --model byte-bpe --merges 30
    train bpe.$end --model bpe --merges 30 --form nfkc
    train wordpiece.$end --model wordpiece --merges 30 --lowercase --strip-accents
    train unigram.$end --model unigram --vocab-size 110 --no-byte-fallback
    train wordlevel.$end --model wordlevel
done
train separate-suffix.tok --model bpe --merges 30 --separate-end-of-word
train fallback-bpe.tok --model sentencepiece-bpe --merges 30
train sentencepiece-unigram.model --model unigram --vocab-size 110 --no-byte-fallback
train sentencepiece-bpe.model --model sentencepiece-bpe --merges 30
train ranks.tiktoken --merges 30
for name in sentencepiece-unigram.model sentencepiece-bpe.model ranks.tiktoken; do
    "$tok" convert --pattern llama3 "tokenizers/$name" "tokenizers/${name%.*}.tok"
done

# What the release makes of each: its fingerprint, its tokens for the probes, and their text.
mkdir results
for path in tokenizers/*; do
    use=(--tokenizer "$path" --input lines --output jsonl)
    [[ $path != *.tiktoken ]] || use+=(--pattern llama3)
    {
        "$tok" info "${use[@]:0:2}" "${use[@]:4}" | grep -o '"fingerprint":"[0-9a-f]*"'
        "$tok" encode "${use[@]}" --offsets bytes ../probes.txt
        "$tok" encode "${use[@]:0:4}" "${use[@]:6}" ../probes.txt | "$tok" decode "${use[@]}"
    } >"results/${path#*/}.txt"
done

# The bad line stops a job after some shards, unless it is skipped.
for format in npy megatron; do
    pack=("$tok" pack --tokenizer tokenizers/byte-bpe.tok --format $format --shard-tokens 110 ../documents.jsonl)
    "${pack[@]}" --out $format-finished --skip-bad-lines
    if "${pack[@]}" --out $format-stopped; then exit 1; fi
done
