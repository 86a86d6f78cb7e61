#!/usr/bin/env bash
# This batch script trains on a Slurm allocation, with the learner on its first node and self-play
# on every node. Activate ytrain's environment, and then give the options of `ytrain train`:
#
#     sbatch --nodes=8 --time=4:00:00 examples/slurm.sbatch preset=cluster run=runs/big
#
# Near the time limit, or when it is pre-empted, the run saves and the job is requeued. The same
# command then resumes the run, until it has finished. The nodes must share the working folder.
#SBATCH --job-name=ytrain
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR2@180
set -euo pipefail

# Ray's token is shared through a folder that only you can read, and is new for each allocation.
shared=$(mktemp -d "$PWD/.ytrain-ray-XXXXXX")
children=()
stop_ray() {  # The workers go first, since they would wait for a head that has gone.
    for child in "${children[@]}"; do kill "$child" 2> /dev/null && wait "$child" || true; done
    children=()
    rm -rf "$shared"
}
trap stop_ray EXIT
python -c 'import secrets; print(secrets.token_hex(32), end="")' > "$shared/token"
export RAY_AUTH_TOKEN_PATH=$shared/token RAY_USAGE_STATS_ENABLED=0 RAY_worker_niceness=0
# Ray would otherwise send one usage report, and query cloud providers' metadata addresses.
export RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9
echo '{}' > "$shared/ray_bootstrap_config.yaml"

find_address='import os, socket; print(socket.gethostbyname(os.environ["SLURMD_NODENAME"]))'
head=$(python -c "$find_address")
port=$((20000 + SLURM_JOB_ID % 10000))

# The learner keeps its node's cores, unless that is the only node.
cpus=$((SLURM_JOB_NUM_NODES > 1 ? 0 : SLURM_CPUS_ON_NODE))
HOME=$shared XDG_CACHE_HOME=${XDG_CACHE_HOME:-$HOME/.cache} PYTHONUSERBASE=$(python -m site --user-base) \
    ray start --head --block --node-ip-address="$head" --port="$port" --num-cpus="$cpus" \
    --include-dashboard=false > "$shared/head.log" 2>&1 &
children+=($!)
until ray health-check --address="$head:$port" &> /dev/null; do
    kill -0 "${children[0]}" 2> /dev/null || { cat "$shared/head.log" >&2; exit 1; }
    sleep 1
done

# Ray exits for good on a worker that is cut off for long, so each worker starts it again.
if ((SLURM_JOB_NUM_NODES > 1)); then
    workers=$((SLURM_JOB_NUM_NODES - 1))
    srun --nodes="$workers" --ntasks="$workers" --exclude="$SLURMD_NODENAME" --no-kill bash -c '
        while true; do
            ray start --block --address="$1" --node-ip-address="$(python -c "$2")" \
                --num-cpus="$SLURM_CPUS_ON_NODE" 2>&1 | tail -n 5
            sleep 10
        done' worker "$head:$port" "$find_address" &
    children=($! "${children[@]}")
fi

ytrain train cluster="$head:$port" "$@" json=true > "$shared/result" &
run=$!
stopped_by=
trap 'stopped_by=warning; kill "$run" 2> /dev/null || true' USR2
trap 'stopped_by=${stopped_by:-SIGTERM}; kill "$run" 2> /dev/null || true' TERM
# A signal ends `wait` early, so it is repeated until the run has saved and ended.
while kill -0 "$run" 2> /dev/null; do wait "$run" || true; done
status=0
wait "$run" || status=$?
result=$(< "$shared/result")
echo "$result"
stop_ray

# SIGTERM comes from pre-emption and also from scancel, after which the job must not come back.
if [[ $stopped_by == SIGTERM && $(scontrol show job "$SLURM_JOB_ID") == *" PreemptTime="[0-9]* ]]; then
    stopped_by=warning
fi
if [[ $stopped_by == warning && $result != *'"finished": true'* ]]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
