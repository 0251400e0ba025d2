# Checks of nile.cpp.

# Cobb (1978) puts the change after 1898. hmmlearn 0.3.3 gives the likelihood and the parameters.
check_change() {
  expect "$("$program")" "log-likelihood -629.80
1871-1898: mean flow 1097, standard deviation 134
1899-1970: mean flow 851, standard deviation 124"
}
