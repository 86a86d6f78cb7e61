# A Ray cluster on machines that you can reach by SSH: `ray up ray-cluster.yaml`.
# Build the wheel first (`pip wheel --no-deps -w dist .`), and put in your addresses and user.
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
  - ~/ytrain-venv/bin/pip install ~/ytrain-wheel/ytrain-*.whl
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
