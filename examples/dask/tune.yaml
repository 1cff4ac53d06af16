# python -m vbomi.fit --config examples/dask/tune.yaml
objective: {python: "epidemic:misfit"}
space:
  infection: {low: 0.05, high: 2, log: true}
  recovery: {low: 0.01, high: 1, log: true}
  first: {low: 1e-5, high: 0.1, log: true}
executor: dask    # a local cluster; for one that is running, its scheduler's address: tcp://scheduler:8786
workers: 2        # left out, as many as the cluster has threads
budget: 150
