== Coverage

An interval _covers_ when it contains the true value. We simulate data sets whose truth is
known, some after the designs of #cite(<bartlett2020>, form: "prose"), and run each method on each. The
_empirical_ standard error is the standard deviation of the estimates, and the _estimated_ one is the root
mean square of those that a method reports; a sound method makes them agree @morris2019.
