# A Ray cluster on machines that you can reach by SSH: `ray up ray-cluster.yaml`.
# Put in your addresses and user, and build the wheel first, after each change to ytrain too:
#     rm -rf dist && pip wheel --no-deps -w dist . && cp constraints.txt dist
cluster_name: ytrain

provider:
  type: local
  head_ip: 192.0.2.10
  worker_ips: [192.0.2.11, 192.0.2.12, 192.0.2.13]

auth:
  ssh_user: ubuntu

# Every machine needs the same ytrain, Ray and Python. None needs a shared disk.
file_mounts:
  ~/ytrain-wheel: ./dist

setup_commands:
  - python3 -m venv ~/ytrain-venv
  # The newest wheel is forced in, since an edit need not change its version. The constraints give
  # every machine the same libraries.
  - >-
    cd ~/ytrain-wheel && wheel=$(ls -t ytrain-*.whl | head -n 1) &&
    ~/ytrain-venv/bin/pip install --force-reinstall --no-deps "$wheel" &&
    ~/ytrain-venv/bin/pip install -c constraints.txt "$wheel" "ray[default]"
  # Ray's launcher runs `ray` in an interactive shell.
  - grep -q ytrain-venv ~/.bashrc || echo 'source ~/ytrain-venv/bin/activate' >> ~/.bashrc

# The head offers no CPUs, which leaves them all to the learner.
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --port=6379 --num-cpus=0 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379
