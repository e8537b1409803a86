"""The schedd's side of grid jobs, which run at another schedd or on Slurm."""
