title: Leak against accuracy
data-root: ../../shared/data
data: ml-1m
models: pmf
seeds: [1, 2, 3]
settings: {protect: [gender, "gender,age,occupation"], simulate-known: 0.2}
# Every adversarial method gets the same five settings, from weak to strong.
grids:
  - methods: none
  - {methods: [comfair, fairgo], settings: {keep: 16, lambda2: 0.1}}
  - {methods: [fairlisa, fairgo+fairlisa], settings: {keep: 16, lambda2: 0.1, lambda3: 0.05}}
  - {methods: fairgnn, settings: {keep: 16, lambda2: 0.1, lambda3: 0.02}}
  - {methods: [comfair, fairgo], settings: {keep: 12, lambda2: 0.5}}
  - {methods: [fairlisa, fairgo+fairlisa], settings: {keep: 12, lambda2: 0.5, lambda3: 0.25}}
  - {methods: fairgnn, settings: {keep: 12, lambda2: 0.5, lambda3: 0.1}}
  - {methods: [comfair, fairgo], settings: {keep: 8, lambda2: 2}}
  - {methods: [fairlisa, fairgo+fairlisa], settings: {keep: 8, lambda2: 2, lambda3: 1}}
  - {methods: fairgnn, settings: {keep: 8, lambda2: 2, lambda3: 0.3}}
  - {methods: [comfair, fairgo], settings: {keep: 5, lambda2: 6}}
  - {methods: [fairlisa, fairgo+fairlisa], settings: {keep: 5, lambda2: 6, lambda3: 3}}
  - {methods: fairgnn, settings: {keep: 5, lambda2: 6, lambda3: 1}}
  - {methods: [comfair, fairgo], settings: {keep: 3, lambda2: 12}}
  - {methods: [fairlisa, fairgo+fairlisa], settings: {keep: 3, lambda2: 12, lambda3: 6}}
  - {methods: fairgnn, settings: {keep: 3, lambda2: 12, lambda3: 2}}
  - {methods: erase, settings: {strength: [0.01, 0.03, 0.1, 0.3, 1, 3]}}
  - {methods: leace, settings: {keep: [32, 40, 63], train: items}}
  - {methods: leace, settings: {protect: gender, keep: [4, 8, 16], train: items}}
  - {methods: cut, settings: {keep: [2, 4, 8, 16]}}
figures: [rmse, leak.gender, leak.age, leak.occupation]
charts:
  - {x: rmse, y: leak.gender, where: {protect: gender}}
  - {x: rmse, y: leak.age, where: {protect: "gender,age,occupation"}}
