"""Compiles the op and generates its functions, whenever a wheel is built."""

import subprocess

import tensorflow as tf
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

import genop


class BuildOps(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, object]) -> None:
        compiler = ["c++", "-shared", "-fPIC", "-O2", "-DNDEBUG"]
        files = ["kernels/cube.cc", "-o", "src/cube/cube.so"]
        compiler += "-isystem", tf.sysconfig.get_include()  # Its headers are noisy.
        flags = [*tf.sysconfig.get_compile_flags(), *tf.sysconfig.get_link_flags()]
        subprocess.run([*compiler, *files, *flags], check=True)
        genop.generate()
        build_data.update(pure_python=False, infer_tag=True)
