# Each folder is a project of its own, which also builds when copied out alone.
lakkos_add_subdirectories()
