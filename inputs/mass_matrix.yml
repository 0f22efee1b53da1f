# A mass matrix applied to every element of a field [..., elements, nodes].
#
#   splitbox run inputs/mass_matrix.yml

command: elementop
input: field.npy
output: weighted.h5
matrix: mass.txt              # [nodes, nodes], as numpy.savetxt writes it
element-scale: jacobians.npy  # one for each element
