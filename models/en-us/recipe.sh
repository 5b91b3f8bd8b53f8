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

offhook train -o "$out" --from "$first" --steps 16000 --pace 0.4 --seed 1 \
    --favour "$here/favoured.txt" --noise "$speech/noise/train.jsonl" --noise "$made/music.jsonl" \
    "$made/librispeech.jsonl=0.7" "$made/common-voice.jsonl=1.4" "$train/speechocean.jsonl=1.5" \
    "$train/arctic.jsonl=0.7" "$train/robotutor_stories.jsonl=0.6" "$train/robotutor_words.jsonl=4.5" \
    "$made"/piper-{john,ljspeech}.jsonl=4 "$made"/flite-{awb,kal16,rms,slt}.jsonl=2 "$made/kokoro.jsonl=6" \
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
