title: Missing labels, at 20, 40, 60, 80 and 95%
data-root: ../../shared/data
methods: [none, comfair, fairgo, fairgnn, fairlisa, fairgo+fairlisa, erase]
seeds: [1, 2, 3]
settings: {simulate-known: [0.8, 0.6, 0.4, 0.2, 0.05]}
grids:
  - {data: ml-1m, models: lightgcn, settings: {protect: gender}}
  - {data: pisa2015-math, models: ncd, settings: {protect: country}}
figures: [rmse, auc, leak.gender, leak.country]
charts:
  - {x: simulate-known, y: leak.gender}
  - {x: simulate-known, y: leak.country}
