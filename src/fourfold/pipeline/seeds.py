"""Each analysis's random stream, which no other analysis can disturb."""

import hashlib

import numpy as np

from fourfold.pipeline.job_files import JobFiles


def seed_of(bench: JobFiles) -> np.random.SeedSequence:
    text = f"{bench.stamp['seed']} {bench.job.analysis}"
    return np.random.SeedSequence(int.from_bytes(hashlib.sha256(text.encode()).digest()))
