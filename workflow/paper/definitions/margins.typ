== Known margins

The _full model_ estimates a table's cell probabilities $m$ by the sample's shares; the _submodel_ maximises
the likelihood among tables with the known sums. The _risk_ of an estimate $hat(m)$ is the expected
Kullback–Leibler divergence @kullback1951,
$"E" "KL"(hat(m) || m) = "E" sum_i hat(m)_i log(hat(m)_i slash m_i)$. The _required size_ is the smallest
sample from which the submodel's risk stays at or below the full model's risk at $n$.
