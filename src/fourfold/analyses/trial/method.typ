== Trials with missing outcomes

Outcomes are normal across visits, with a mean for each arm at each visit and a regression on baseline
covariates, fitted by restricted maximum likelihood. This is the mixed model for repeated measures (MMRM).
Its own estimates assume that outcomes are missing at random (MAR), and have Satterthwaite's degrees of
freedom, with or without Kenward and Roger's larger standard error @kenward1997.

The same model imputes. A strategy says what a patient's means would have been after an intercurrent event
@carpenter2013: those of their own arm (MAR), the reference arm's from the event (J2R) or throughout (CR),
their own up to the event and then changing as the reference arm's do (CIR), or their last one (LMCF). A
delta (δ) is then added to imputed values, and each visit is analysed by covariance. The jackknife imputes
conditional means, or conditional chances of response, and refits without each patient, so it simulates
nothing @wolbers2022. Reference-based strategies use the reference arm's data twice, which makes the
estimate vary less between trials than Rubin's rules say.
