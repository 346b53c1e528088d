== Multiple imputation

Values are _missing at random_ (MAR) if they are like the observed values of similar records. _Multiple
imputation_ (MI) fills them in $M$ times from a model and analyses each completed table. _Rubin's rules_ give
the mean estimate the variance $W + (1 + 1 slash M) V$, where $W$ is the mean of the $M$ variances and $V$ is
the variance of the $M$ estimates @rubin1987 @barnard1999. That can be wrong, in either direction, when the
imputation and the analysis do not come from one correct model @meng1994.

Other methods use $B$ bootstrap resamples @schomaker2018 @bartlett2020. Two impute first and resample each
completed table: _MI boot Rubin_ takes $W$ from the resamples, and _MI boot pooled_ takes the percentiles of all
$M B$ estimates. Three resample first and impute each resample. _Boot MI_ takes the percentiles of the $B$ means,
and _Boot MI pooled_ those of all $B M$ estimates. The method of _von Hippel_ takes the mean of all, with a $t$
interval and the variance $((B + 1) "MSB" - B dot "MSW") slash (B M)$, from the mean squares between and within
resamples @vonhippel2021.
