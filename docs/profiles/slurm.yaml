# Workers are SLURM jobs, asked for as the work needs them. The nodes must share your home folder,
# this Python environment, and the study's paths.
kind: slurm
queue: normal
account: my-lab
workers: 64                 # at most; default four jobs' worth
cores: 4                    # worker processes in one job
memory: 8GB                 # for one job; default 2 GiB a core
walltime: "02:00:00"        # of a worker job; workers retire at 80 to 90% of it and are replaced
interface: ib0              # the network for Dask's traffic; default the host's own
prologue:                   # shell lines before each job
  - module load gcc
directives:                 # further #SBATCH lines, for every job
  - --qos=batch
driver_memory: 4GiB         # of the job that `submit` starts to hold the scheduler and the client
driver_walltime: "1-00:00:00"
wait_seconds: 7200          # fail after this long without any worker; default 1800
poll_seconds: 30            # between calls of squeue
