"""The kernels' tests run on a GPU where there is one, and else on a CPU that emulates it."""

import ctypes
import hashlib
import platform
import shutil
import subprocess
from pathlib import Path

import jax
import numpy as np
import pytest

from ytrain.network.cuda import gpu as gpu_module
from ytrain.network.cuda import gradient
from ytrain.network.cuda.gpu import Gpu, machine_obstacle
from ytrain.selfplay.games.cuda import actor


class OpenGpu(Gpu):
    """Keeps even the device's own arrays where a test can read them."""

    device_array = Gpu.host_array

    def upload(self, target, source):
        target[:] = source

    def download(self, source, kind):
        return source


class EmulatedProgram:
    def __init__(self, source, folder):
        code = Path(__file__).with_name("emulator.hpp").read_text() + source
        library = folder / f"{hashlib.sha256(code.encode()).hexdigest()}.so"
        if not library.exists():
            options = ["-std=c++20", "-O1", "-w", "-fPIC", "-shared", "-fno-gnu-unique"]
            options += ["-fno-strict-aliasing", *["-mf16c"] * (platform.machine() == "x86_64")]
            command = ["g++", *options, "-x", "c++", "-", "-o", library]
            subprocess.run(command, input=code, text=True, check=True)
        self._library = ctypes.CDLL(library)

    def launch(self, name, blocks, arguments):
        threads, shared_bytes = (ctypes.c_int * 2).in_dll(self._library, f"{name}_shape")
        assert shared_bytes <= 200_000
        numbers = (ctypes.c_void_p * 6)(*arguments)
        assert not self._library.launch(self._library[name], blocks, threads, numbers), name

    def sequence(self, names, blocks, arguments):
        return lambda: [self.launch(name, blocks, arguments) for name in names]

    def wait(self):
        pass


class Emulator(OpenGpu):
    def __init__(self, folder):
        self._folder = folder

    def compile(self, sources):
        return [EmulatedProgram(source, self._folder) for source in sources]

    def host_array(self, count, kind):
        return np.zeros(count, kind)

    device_array = host_array


@pytest.fixture(scope="session")
def gpu(tmp_path_factory):
    if not machine_obstacle():
        return OpenGpu()
    if platform.system() != "Linux" or not shutil.which("g++"):
        pytest.skip("there is no GPU, and no g++ to emulate one")
    return Emulator(tmp_path_factory.mktemp("kernels"))


@pytest.fixture
def machine_with_a_gpu(gpu, monkeypatch):
    if gpu_module.machine_obstacle():
        devices = jax.local_devices()[:1]
        monkeypatch.setattr(jax, "local_devices", lambda *_, **__: devices)
        monkeypatch.setattr(gpu_module, "machine_obstacle", lambda: None)
        for module in (gradient, actor):
            monkeypatch.setattr(module, "Gpu", lambda: gpu)
