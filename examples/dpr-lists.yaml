title: RSP and REO against k, and each group's scores
data-root: ../../shared/data
data: [dpr/ml1m-2, dpr/yelp-4, dpr/amazon-4]
models: bpr
methods: [none, reg, dpr, offset]
seeds: [1, 2, 3]
settings: {balance: groups, goal: [rsp, reo]}
figures: [f1, rsp, reo]
charts:
  - {x: k, y: rsp, where: {goal: rsp}}
  - {x: k, y: reo, where: {goal: reo}}
  - {x: score, where: {goal: rsp}}
