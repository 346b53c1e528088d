"""What the paper calls each design, and how it describes it."""

NAMES = {
    "trial-mar": "Trial, MAR",
    "trial-j2r": "Trial, J2R",
    "subgroup": "Subgroup",
    "unequal-variances": "Unequal variances",
    "omitted-interaction": "Omitted interaction",
    "skewed-errors": "Skewed errors",
    "square": "Square",
    "product": "Product",
    "skewed-covariate": "Skewed covariate",
    "unlike-arms": "Unlike arms",
}

_SIZE = (
    "In the designs after Bartlett and Hughes, a data set has 500 records, and each outcome is "
    "missing with chance one half."
)
_DEFAULTS = (
    "The designs that test the default imputation are those that it was built to pass. Their x, z "
    "and ε are standard normal unless stated."
)
_TRIAL = (
    "The trial has two equal arms and two visits that are normal with variances 0.4 "
    "and covariance 0.2, with an effect of 0.2 at the second, which is analysed by "
    "covariance on the first."
)
_REGRESSION = (
    "In a regression design y = 1 + x/2 + ε, where x is standard normal and ε has variance 1; the "
    "coefficients are our own choice."
)
_DETAILS = {
    "trial-mar": "Imputing under MAR agrees with that analysis.",
    "trial-j2r": "Under jump to reference (J2R) a missing outcome has the reference arm's "
    "mean, which halves the effect.",
    "subgroup": "The subgroup design imputes from everyone but estimates the slope in one half.",
    "unequal-variances": "With unequal variances, that of ε is (1 + x²)/2, which both "
    "models ignore.",
    "omitted-interaction": "For the omitted interaction, one half has y higher by 1/2, and the "
    "analysis estimates the difference between the halves' slopes, which is zero and which the "
    "imputation leaves out.",
    "skewed-errors": "Skewed errors are exponential, but are imputed as normal.",
}


_OF_THE_DEFAULTS = {
    "square": "For the square, y = x + x²/2 + ε in 500 records, and 30% of x is missing.",
    "product": "For the product, y = (x + z + xz)/2 + ε in 500 records, and 30% of x is missing.",
    "skewed-covariate": "The skewed covariate x is log-normal, with 0.8 for the standard deviation "
    "of its logarithm; y = x/2 + ε in 1,000 records, and x is missing with chance expit(y − 1.3).",
    "unlike-arms": "In two unlike arms of 300, y = 0.3a + (0.2 + 0.6a)x + ε for arm a, and y is "
    "missing with chance expit(1.2x − 1); the analysis, of the arm, adjusts for x with one slope.",
}


def described(designs: list[str]) -> str:
    sentences = []
    for trial, opening in ((True, _TRIAL), (False, _REGRESSION)):
        details = [_DETAILS[n] for n in designs if n in _DETAILS and n.startswith("trial") == trial]
        sentences += [opening, *details] if details else []
    if sentences:
        sentences.insert(0, _SIZE)
    if details := [_OF_THE_DEFAULTS[name] for name in designs if name in _OF_THE_DEFAULTS]:
        sentences += [_DEFAULTS, *details]
    return " ".join(sentences)
