# The spectra of the Submillimeter Array's SWARM correlator, as the band that is correlated for VLBI.
# swarm.npy is complex [snapshots, 16400], or has an axis of streams in front.
#
#   splitbox run inputs/vlbi.yml
#   splitbox-plot vlbi.h5 -o vlbi.png
#   splitbox convert vlbi.h5 --start-time 2017-04-11T02:30:00 -o vlbi.vdif

command: resample
input: swarm.npy
output: vlbi.h5
used-channels: 16385    # the rest is padding
rate-in: 2496           # MHz
rate-out: 2048
band-start: 150         # 150 to 1174 MHz comes out as 0 to 1024
