"""Each analysis's random stream, which no other analysis can disturb."""

import hashlib

import numpy as np

from fourfold.pipeline.job_files import JobFiles


def seed_of(files: JobFiles) -> np.random.SeedSequence:
    text = f"{files.stamp['seed']} {files.job.analysis}"
    return np.random.SeedSequence(int.from_bytes(hashlib.sha256(text.encode()).digest()))
