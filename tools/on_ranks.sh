#!/usr/bin/env bash
# Runs a test on several MPI ranks of this machine, however few its cores and GPUs, and as root too.
# Usage: tools/on_ranks.sh COUNT COMMAND...
set -euo pipefail
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
export OPENBLAS_NUM_THREADS=1
# Open MPI does not free all that it takes.
export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0

# NCCL lets ranks share a GPU only if each seems to be on a machine of its own.
# shellcheck disable=SC2016
exec mpiexec -n "$1" sh -c 'NCCL_HOSTID=rank-$$ NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 exec "$@"' sh "${@:2}"
