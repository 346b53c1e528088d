== Information

Let $gamma$ be of interest and $lambda$ a nuisance. The statistic $T$ is _S-ancillary_ if its
law is free of $gamma$ @basu1977, and _R-ancillary_ if that holds after reparametrising $lambda$. It is
_A-ancillary_ if any change in $gamma$ can be undone in its law by a change in $lambda$ @andersen1970, and
_C-ancillary_ if its laws are complete as $lambda$ varies @godambe1976. The _Fisher_ marginal information is
the variance of the marginal score once the score for $lambda$ is projected out. The _generalized_ version
keeps only what an unbiased estimating function can use, and is zero under all four ancillarities. In either
version the full information is the conditional plus the marginal. Under ancillarity the
conditional score is thus the best estimating function, even where it loses Fisher information.
