title: The effect of alpha, beta and the adversary's depth
data-root: ../../shared/data
data: dpr/ml1m-2
models: bpr
methods: dpr
seeds: [1, 2, 3]
settings: {balance: groups, goal: [rsp, reo]}
grids:
  - {methods: [dpr, reg], settings: {goal: rsp, alpha: [0, 3, 10, 30, 100, 300]}}
  - {methods: [dpr, reg], settings: {goal: reo, alpha: [0, 0.1, 0.3, 1, 3, 10]}}
  - settings: {beta: [0, 0.3, 1, 3, 10]}
  - settings: {adversary-depth: [0, 1, 2, 4, 8]}
figures: [f1, rsp, reo]
charts:
  - {x: alpha, y: rsp, where: {goal: rsp}}
  - {x: alpha, y: reo, where: {goal: reo}}
  - {x: beta, y: rsp, where: {goal: rsp}}
  - {x: adversary-depth, y: rsp, where: {goal: rsp}}
