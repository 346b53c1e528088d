== Conditional likelihood

If the law of the data given a statistic depends only on the parameter of interest, it is a _conditional
likelihood_, free of every nuisance parameter. Its estimates stay consistent when each stratum brings a
parameter of its own, where those of the full likelihood need not @neyman1948. The efficient information
splits into a _conditional_ part, and a _marginal_ part that conditioning gives up.
