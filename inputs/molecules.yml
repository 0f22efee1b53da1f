# For each molecule of a table, its nearest ones in a library. Run it beside a folder "smiles".
#
#   splitbox run inputs/molecules.yml
#   splitbox-plot similar.h5 -o similar.png

command: lingo
input: [smiles/chembl24_sample100.csv, smiles/nci_first_5K.smi]
output: similar.h5
name-column: chemblid   # a .smi file has its names behind the SMILES
top: 5
min-similarity: 0.4     # also list every pair that is as similar
histogram: true
