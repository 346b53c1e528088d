"""The stages of an odds ratio with covariates, by conditional logistic regression."""
