#!/usr/bin/env bash
# Makes the English model again. README.md here says what each folder holds.
#   recipe.sh SPEECH LIBRISPEECH COMMON_VOICE KOKORO_VOICES MUSIC FIRST_MODEL OUT
set -euo pipefail
here=$(dirname "$0") speech=$1 voices=$4 first=$6 out=$7
train=$speech/train test=$speech/test made=$out-corpora

python "$here/gather.py" "$2" "$3" "$train/common_voice_labels.tsv" "$5" "$made"

synthesise() {
    [ -e "$made/$3.jsonl" ] || python "$here/synthesise.py" "$1" "$2" "$speech/wordlists" "$made/$3"
}
for voice in ljspeech john; do synthesise "piper:$voice" 200 "piper-$voice"; done
for voice in slt rms awb kal16; do synthesise "flite:$voice" 120 "flite-$voice"; done
synthesise "kokoro:$voices" 739 kokoro

# train LIBRISPEECH COMMON_VOICE SPEECHOCEAN WORDS KOKORO OPTIONS...: the first five are weights.
train() {
    offhook train "$made/librispeech.jsonl=$1" "$made/common-voice.jsonl=$2" "$train/speechocean.jsonl=$3" \
        "$train/arctic.jsonl=0.7" "$train/robotutor_stories.jsonl=0.6" "$train/robotutor_words.jsonl=$4" \
        "$made"/piper-{john,ljspeech}.jsonl=4 "$made"/flite-{awb,kal16,rms,slt}.jsonl=2 "$made/kokoro.jsonl=$5" \
        --favour "$here/favoured.txt" --noise "$speech/noise/train.jsonl" --noise "$made/music.jsonl" "${@:6}"
}

# This learns talkers and accents, but loses on careful American speech. The rest wins that back.
train 0.7 1.4 1.5 4.5 6 -o "$out-accents" --from "$first" --steps 11000 --pace 0.4 --seed 1
cp -rT "$first" "$out-blend"
python "$here/blend.py" "$out-accents" "$first" 0.3 "$out-blend"
train 1 0.55 1.1 6 5 -o "$out" --from "$out-blend" --teacher "$first" --steps 3000 --pace 0.1 --seed 3 \
    --fit "$test/words.jsonl=$test/lists/10000.txt" \
    --fit "$test/commands.jsonl=$test/lists/1200.txt" \
    --fit "$test/commands.jsonl=$test/lists/10000.txt" \
    --fit "$test/digits.jsonl=digits" --fit "$test/numbers.jsonl=digits" \
    --fit "$test/calls.jsonl=digits" --fit "$test/phones.jsonl=digits" \
    --fit "$test/grouped.jsonl=digits" --fit "$test/dates.jsonl=date" \
    --fit "$test/orders.jsonl=$test/orders.jsgf" \
    --fit "$test/sentences.jsonl"

cp "$first/baseline.npz" "$out"
grep -oh '"text": *"[^"]*' "$made"/*.jsonl | cut -d'"' -f4 | tr 'A-Z ' 'a-z\n' |
    LC_ALL=C sort -u - "$first/extra_words.txt" >"$out/extra_words.txt"
