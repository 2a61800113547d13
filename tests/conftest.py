import os

# As the `lagsift` command does: a second pool under each of a crew's threads would fight for cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
