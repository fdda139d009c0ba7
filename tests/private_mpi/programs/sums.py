"""Usage: sums.py world|naive|marked VARIANCE, with the variance of the noise in a private sum."""

import sys
from array import array

import mpi4py

mpi4py.rc.fast_reduce = sys.argv[1] != "naive"
from mpi4py import MPI

MANY = 40000
world = MPI.COMM_WORLD


def check_private(comm, variance):
    doubles = array("d", [0]) * MANY
    floats = array("f", [0]) * MANY
    comm.Allreduce(array("d", [0]) * MANY, doubles)
    comm.Iallreduce(MPI.IN_PLACE, floats).Wait()
    for values in doubles, floats:
        assert abs(sum(x * x for x in values) / MANY / variance - 1) < 0.05
    assert comm.Get_info().Get("lakkos_protected") == "true"


def refused(words, call, *arguments):
    try:
        call(*arguments)
    except MPI.Exception as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"{call} went through")


def check_pickles_are_refused(comm):
    for reduction in comm.allreduce, comm.allreduce, comm.reduce, comm.scan, comm.exscan:
        refused("lower-case reduction", reduction, 1.5)
    refused("lower-case reduction", comm.allgather, 1.5)
    refused("lower-case reduction", comm.send, 1.5, 0)


variance = float(sys.argv[2])
if sys.argv[1] == "marked":
    comm = world.Dup()
    assert comm.allreduce(2) == 2 * world.size  # mpi4py now keeps a duplicate that is not private
    info = MPI.Info.Create()
    info.Set("lakkos_private", "true")
    info.Set("lakkos_private_clip", "4")
    comm.Set_info(info)
    check_private(comm, 4 * variance)
    check_pickles_are_refused(comm)
    assert world.allreduce(2) == 2 * world.size
else:
    for comm in world, world.Split(0):
        check_private(comm, variance)
        check_pickles_are_refused(comm)
        refused("not MPI_INT", comm.Allreduce, MPI.IN_PLACE, array("i", [1]))
        assert comm.bcast(comm.rank + 5) == 5
if world.rank == 0:
    print("finished")
