# Checks of gradient.cpp.

check_same_optimum() {
  local output by_gradient by_em
  output=$("$program")
  by_gradient=$(awk '/^L-BFGS:/ { print $3 }' <<<"$output")
  by_em=$(awk '/^Baum-Welch:/ { print $3 }' <<<"$output")
  expect "$(awk -v a="$by_gradient" -v b="$by_em" 'BEGIN { print (a < 0 && (a - b) ^ 2 < 1e-11) ? "same" : a " " b }')" same
}
