# Checks of mpi.cpp.

# The means are those that the data are drawn with.
check_ranks() {
  "$examples/../tests/mpi/launch" 1 "$program" --sequences 40 >alone
  "$examples/../tests/mpi/launch" 3 "$program" --sequences 40 >together
  expect "$(<together)" "$(<alone)"
  contains together "40000 steps"
  near "$(grep -A2 means: together | awk 'NR == 2 { print $2 }')" 0 0.05
  near "$(grep -A2 means: together | awk 'NR == 3 { print $2 }')" 3 0.05
}
