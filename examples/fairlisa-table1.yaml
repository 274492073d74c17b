title: FairLISA's Table 1, with erase and leace
data-root: ../../shared/data
data: ml-1m
models: [pmf, ncf, lightgcn]
methods: [none, comfair, fairgo, fairgnn, fairlisa, fairgo+fairlisa, leace, erase]
seeds: [1, 2, 3]
settings:
  protect: "gender,age,occupation"
  simulate-known: [0.8, 0.2]
  attacker: paper
figures: [rmse, leak.gender, leak.age, leak.occupation, paper_leak.gender, paper_leak.age, paper_leak.occupation]
charts: []
