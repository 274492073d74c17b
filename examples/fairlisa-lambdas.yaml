title: FairLISA's weights on labelled users (lambda2) and on the others (lambda3)
data-root: ../../shared/data
methods: fairlisa
seeds: [1, 2, 3]
settings: {simulate-known: 0.2}
grids:
  - data: ml-1m
    models: lightgcn
    settings: {protect: gender, lambda2: [0, 5, 10, 15], lambda3: [0, 5, 10, 15]}
  - data: pisa2015-math
    models: ncd
    settings: {protect: country, lambda2: [0, 0.5, 1, 1.5], lambda3: [0, 0.5, 1, 1.5]}
figures: [rmse, auc, leak.gender, leak.country]
charts:
  - {x: lambda2, y: leak.gender}
  - {x: lambda2, y: leak.country}
