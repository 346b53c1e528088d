"""How often R's mice covers the truth in the designs of the default study's `calibration`.

mice has its default methods and five imputations, pooled by Rubin's rules. One sweep is all that a
single incomplete column needs. The counts printed are those under `peer` in study.yaml.
"""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from fourfold.imputation.simulation.scenarios import SCENARIOS

REPLICATES = 400
PROGRAM = """suppressMessages(library(mice)); set.seed(1); d <- read.csv("d.csv")
covers <- sapply(split(d[-1], d$replicate), function(one) {{
    imputed <- mice(one, maxit = 1, printFlag = FALSE)
    fit <- function(m) coef(summary(lm({analysis}, complete(imputed, m))))["{term}", 1:2]
    fits <- sapply(1:5, fit)
    pooled <- pool.scalar(fits[1, ], fits[2, ]^2, n = nrow(one), k = ncol(one))
    abs(pooled$qbar - {truth}) <= qt(0.975, pooled$df) * sqrt(pooled$t)
}})
cat(sum(covers), "of", length(covers), "with mice", format(packageVersion("mice")))"""


def main() -> None:
    rng = np.random.default_rng(1)
    for design in ("square", "product", "skewed-covariate", "unlike-arms"):
        sample, options, truth = SCENARIOS[design]
        frames = pd.concat({k: sample(rng) for k in range(REPLICATES)}, names=["replicate"])
        program = PROGRAM.format(**options, truth=truth).replace("**", "^")
        with TemporaryDirectory() as folder:
            frames.droplevel(1).to_csv(Path(folder, "d.csv"))
            found = subprocess.check_output(["Rscript", "-"], input=program, cwd=folder, text=True)
        print(f"{design}: {found}", flush=True)


if __name__ == "__main__":
    main()
