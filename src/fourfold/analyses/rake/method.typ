== Raking

Raking scales the weights of the records in each category of one margin until they meet its known
total, and does so for each margin in turn until all are met @deming1940.
The effective sample size of weights $w$ is $(sum w)^2 slash sum w^2$. An estimate from raked weights
has the variance of what the margins leave unpredicted @deville1992.
