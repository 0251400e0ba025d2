# Checks of monitor.cpp, with a model that regimes.cpp saved.

nile_csv >nile.csv
"$programs/regimes" nile.csv --column flow --states 2 >/dev/null

# The predictive log-densities add up to hmmlearn 0.3.3's log-likelihood, -629.804, less log 2 for the even start.
check_nile() {
  "$program" nile.model.json nile.csv --column flow >output
  near "$(awk -F , '{ sum += $4 } END { print sum }' output)" -630.497 0.006
  expect "$(sed -n '1p;2p;$p' output | cut -d , -f 1-3)" $'line,state,probability\n2,1,0.9050\n101,0,1.0000'
}

# The later state has mean 851 and deviation 124, so 0.1% of its values lie further than 410 from the mean.
check_surprises() {
  { seq 30 | sed 's/.*/850/' && printf '1220\n1300\nNA\n480\n400\n'; } | "$program" nile.model.json >output
  expect "$(tail -n 5 output | cut -d , -f 1,5 | xargs)" "31, 32,surprise 33, 34, 35,surprise"
}

# In these units, a row with a gap has a far lower density than any whole row. It is no surprise for that.
check_gaps() {
  awk -F , 'NR == 1 { print "a,b" } NR > 1 { print $2 "e-9," $1 % 7 "e-9" }' nile.csv >small.csv
  "$programs/regimes" small.csv --column a --column b --states 1 >/dev/null
  printf '900e-9,3e-9\n900e-9,\n,3e-9\n,30e-9\n' | "$program" small.model.json >output
  expect "$(tail -n 4 output | cut -d , -f 1,5 | xargs)" "1, 2, 3, 4,surprise"
}

check_answers_at_once() {
  mkfifo rows answers
  "$program" nile.model.json <rows >answers &
  exec 3>rows 4<answers
  local answer
  read -r -t 60 answer <&4
  printf '1100\r\n' >&3
  read -r -t 60 answer <&4
  expect "${answer:0:4}" "1,1,"
  exec 3>&-
  wait $!
}

check_survives_bad_rows() {
  local status=0
  printf '1100\nbroken\n1,2\n1200\n' | "$program" nile.model.json >output 2>errors || status=$?
  expect "$status" 1
  contains errors 'line 2: "broken" in column "1" is not a number'
  contains errors "rows refused: 2"
  contains output "3,,,,refused"
  expect "$(tail -n 1 output)" "$(printf '1100\n\n\n1200\n' | "$program" nile.model.json | tail -n 1)"
}

# read_answers FILE: the output without line numbers, with commas as separators.
read_answers() { "$program" nile.model.json "$1" --column flow | tr ';|:\t' , | cut -d , -f 2-; }

check_formats() {
  local expected file
  expected=$(read_answers nile.csv)
  python3 "$examples/checks/make_csv_files.py" . <nile.csv
  for file in forward/*; do
    echo "$file"
    expect "$(read_answers "$file")" "$expected"
  done
}

# expect_refused LINES CONTENT
expect_refused() {
  printf "$2" >rows.csv
  refuses "rows refused" nile.model.json rows.csv --column flow
  expect "$("$program" nile.model.json rows.csv --column flow | grep refused | cut -d , -f 1 | xargs)" "$1"
}

check_rejects_what_needs_lookahead() {
  expect_refused "2" 'n,flow\n1,"1,100"\n2,"1,100.5"\n3,"1,200"\n'
  contains errors '"1,100" in column "flow" is ambiguous'
  expect_refused "2 4" 'date,flow\nYhteensä,900\n2024-01-01,900\nKeskiarvo,900\n'
  printf 't,flow\n02/01/2024,900\n01/31/2024,900\n01/30/2024,900\n' >rows.csv
  "$program" nile.model.json rows.csv --column flow >output 2>errors
  contains errors 'line 3: "01/31/2024" in column "t" is earlier than the previous date'
}

check_bad_input() {
  refuses "absent.json" absent.json
  refuses "nile.csv" nile.csv
  refuses "the model has 1 column, but --column names 2" nile.model.json --column a --column b
  refuses "--rate must be from 0.0001 to 0.5" nile.model.json --rate 0
}
