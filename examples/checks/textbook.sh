# Checks of textbook.cpp. The values come from listing every path.

walk_through() { "$program" "$@" | tr -s ' ' >output; }

check_weather() {
  walk_through weather
  contains output " clean 0.02904 0.004572"
  contains output "adds up to the answer: 0.033612"
  contains output "The best path is sunny rainy rainy, with probability 0.01344"
}

check_boxes() {
  walk_through boxes
  contains output " red 0.04187 0.035512 0.052836"
  contains output " red 0.2451 0.2622 0.2277"
  contains output "adds up to the answer: 0.130218"
  contains output " white 0.319311 0.415426 0.265263"
  contains output " red 0.00756 0.01008 0.0147"
  contains output "The best path is box3 box3 box3, with probability 0.0147"
  contains output "The observations now have probability 0.150463"
}

check_own_observations() {
  walk_through boxes red White red white
  contains output "adds up to the answer: 0.0600908"
  contains output "The best path is box3 box2 box2 box2, with probability 0.003024"
  refuses 'an observation is "blue", not one of: red, white' boxes red blue
  refuses 'not one of: weather, boxes' urns
  refuses 'expected weather|boxes'
}
