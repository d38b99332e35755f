"""`--target templates`: what the user's `extra/` folder asks for, and nothing else."""

from .interface import Target

TARGET = Target(templates=())
