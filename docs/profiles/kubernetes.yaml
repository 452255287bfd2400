# Needs the Dask operator in the cluster, and an image built from deploy/Containerfile.
kind: kubernetes
namespace: research
image: registry.example.org/oncosift:0.3.0
workers: 16
memory: 2GiB                # for each worker, which also gets one CPU
driver_memory: 4GiB
secret: bucket-keys         # a Secret whose entries, such as AWS_ACCESS_KEY_ID, become variables
env:                        # other variables; they are written into the manifests
  AWS_ENDPOINT_URL: https://s3.example.org
volumes:                    # PersistentVolumeClaim (ReadWriteMany) -> where it is mounted
  study-data: /data
user: 1000                  # the pods' user and group
wait_seconds: 1800          # fail after this long without the driver or any worker
