# A Dask scheduler that is already running. Its workers need this version of oncosift, one thread
# each, and the same paths or buckets. It is left running afterwards.
kind: scheduler
address: tls://scheduler.example.org:8786
tls:                        # leave out for tcp://; paths start from this file's folder
  ca: keys/ca.pem
  cert: keys/client.pem
  key: keys/client.key
connect_seconds: 10
wait_seconds: 1800          # fail after this long without any worker
