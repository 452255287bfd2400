kind: local
workers: 2                  # default: one for each CPU and GiB that this process may use
memory: 8GB                 # for all workers together
dashboard: 127.0.0.1:8787   # default: any free port on loopback. 0.0.0.0:8787 opens it to the network
