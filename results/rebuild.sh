#!/usr/bin/env bash
# Scores the public score sets that README.md describes.  Usage: results/rebuild.sh DATA_FOLDER [RESULTS_FOLDER]
set -euo pipefail
data=$1
results=${2:-$(dirname "$0")}

score() {
    vadboard score "$1" --data "$data/$1/labels" --results "$results" --replace "${@:2}" > /dev/null
}

score ucf-crime "$data"/ucf-crime/scores/vadtree-*.npz
score ucf-crime "$data/ucf-crime/scores/mil-c3d" --reader text --stretch
score shanghaitech "$data/shanghaitech/scores/stg-nf.npy" --order sorted --negate
score shanghaitech "$data"/shanghaitech/scores/ai-vad-*.npy --order sorted
