# Checks of regimes.cpp. Likelihoods are from hmmlearn 0.3.3.

nile_csv >nile.csv
changes() { awk -F , 'NR > 1 && $(NF - 1) != state { print $1, $(NF - 1) } { state = $(NF - 1) }' "$1" | xargs; }

# results FILE OPTION...: what is printed for the flow with two states, and the saved model.
results() { "$program" "$@" --column flow --states 2 --output out && cat out.model.json; }

check_nile() {
  "$program" nile.csv --column flow --label year --most-states 4 2>progress | tr -s ' ' >output
  contains progress "log-likelihood -6"
  contains progress "4 states"
  contains output "100 rows, 0 missing values"
  contains output " 1 -654.52 1318.24"
  contains output " 2 -629.80 1291.85 chosen"
  contains output "State 1: 28 rows in 1 run"
  contains output "flow: mean 1097.15, standard deviation 133.7"
  expect "$(head -n 2 nile.states.csv)" $'year,flow,hidden_state,state_probability\n1871,1120,1,1.0000'
  expect "$(changes nile.states.csv)" "1871 1 1899 0"
  contains nile.states.svg "100 rows, 2 states, 1 change."
  contains nile.states.svg ">1891</text>"
}

check_saved_differently() {
  local expected file
  expected=$(results nile.csv)
  mkdir forms
  as_on_windows nile.csv >forms/windows.csv
  tr '\n' '\r' <nile.csv >forms/cr.csv
  { printf 'The Nile\n"at Aswan, yearly",\n,\n' && cat nile.csv; } >forms/title.csv
  sed 'G;50s/^/,\n/' nile.csv >forms/spaced.csv
  sed 's/$/,note/;s/[^,]*/"&"/g;2s/note/a ""b"",\nc/' nile.csv >forms/quoted.csv
  sed 's/\(.*\),\(.*\)/ \2 , \1,/' nile.csv >forms/swapped.csv
  sed '2,$s/,\(.*\)/,+\1.0e0/' nile.csv >forms/spelt.csv
  for file in forms/*; do
    echo "$file"
    expect "$(results "$file")" "$expected"
  done
  sed 's/,/;/;2,$s/$/,0/' nile.csv >german.csv
  expect "$(results german.csv --separator ';' --decimal-comma)" "$expected"
  contains out.states.csv "1871;1120,0;1;1,0000"
  expect "$(results german.csv)" "$expected"
  contains out.states.csv "1871;1120,0;1;1,0000"
  expect "$(tr , '\t' <nile.csv | results - --separator tab)" "$expected"
  expect "$(sed '1s/flow/FLOW/' nile.csv | results - | sed s/FLOW/flow/)" "$expected"
}

# compare_formats DIRECTORY OPTION...: each file has the result of nile.csv.
compare_formats() {
  local expected file
  expected=$(results nile.csv)
  contains <(echo "$expected") " -629.80 "
  python3 "$examples/checks/make_csv_files.py" . <nile.csv
  for file in "$1"/*; do
    echo "$file"
    expect "$(results "$file" "${@:2}" 2>errors)" "$expected"
    [[ $1 != reversed ]] || contains errors "newest first"
    [[ $1 != annotated ]] || contains errors "skipped a row that is not data"
  done
}

check_number_formats_and_layouts() {
  compare_formats forward --label date
}

check_summary_rows() {
  compare_formats annotated
  compare_formats annotated --label date
  { echo flow && seq 20 && echo 210; } >sum.csv
  refuses 'line 22: "210" is the sum of other rows' sum.csv --column flow
  "$program" sum.csv --column flow --states 1 --keep-rows >output
  contains output "flow: mean 20,"
  refuses_file 'line 4: "Välisumma" in column "t" is not a date' 't,x\n2024-01,1\n2024-02,2\nVälisumma,3\n2024-03,4\n'
  { echo week,flow && seq 20 | sed 's/.*/&,&/' && printf ',10.5\n,210\n,20\n'; } >sum.csv
  refuses 'line 23: "", "210" is the sum of other rows' sum.csv --column flow
  expect_mean 2 'site,t,x\nA,1,1\nA,2,2\nA,3,3\nA,2024 Average,9\n'
  expect_mean 2 'who,t,x\nAnn,2024-01-01,1\nBo,2024-01-02,1\nMax,2024-01-03,4\n' --label t
  refuses_file 'line 4: "2019", "Total", "3" looks like a summary row' \
    'year,month,x\n2019,Nov,1\n2019,Dec,2\n2019,Total,3\n2020,Jan,4\n'
  refuses_file 'line 3: "Subtotal", "1" looks like a summary row' 't,x\na,1\nSubtotal,1\nb,2\n'
}

check_newest_first() {
  compare_formats reversed
  { head -n 1 nile.csv && tail -n +2 nile.csv | tac; } >newest.csv
  results newest.csv --label year >output
  expect "$(cut -d , -f 1,2 out.states.csv)" "$(<newest.csv)"
  expect "$(changes out.states.csv)" "1970 0 1898 1"
  contains out.states.svg ">1891</text>"
}

check_date_order() {
  refuses_file 'line 4: the dates are not sorted: "2024-02" in column "t" follows "2024-03"' \
    't,x\n2024-01,1\n2024-03,2\n2024-02,3\n2024-04,4\n'
  "$program" bad.csv --column x --states 1 --keep-rows >output
  # Local time repeats an hour when clocks go back.
  { echo t,x && printf '2024-10-27 %s,%s\n' 00:30 1 01:00 2 01:30 3 02:00 4 02:30 5 02:00 6 02:30 7 03:00 8; } >local.csv
  "$program" local.csv --column x --states 1 >output 2>errors
  contains errors 'line 7: "2024-10-27 02:00" in column "t" is out of order by at most an hour'
  contains output "x: mean 4.5,"
  refuses_file 'line 4: the dates are not sorted' 'year,month,x\n2024,1,1\n2024,2,2\n2023,1,3\n2023,2,4\n'
  refuses_file 'line 3: the dates descend, but "11:00" in column "time" ascends' \
    't,time,x\n2024-01-02,10:00,1\n2024-01-02,11:00,2\n2024-01-01,10:00,3\n'
  refuses_file 'line 3: "02/01/2024" in column "t" is ambiguous: give --date-order mdy' \
    't,x\n01/02/2024,1\n02/01/2024,2\n'
  "$program" bad.csv --column x --states 1 --date-order dmy >output 2>errors
  contains errors "newest first"
  "$program" bad.csv --column x --states 1 --date-order mdy >output 2>errors
  expect "$(grep -c "newest first" errors)" 0
  refuses '--date-order is "dym"' bad.csv --column x --date-order dym
}

# expect_order MESSAGE CONTENT OPTION...: the rows with x = 1, 2 and 3 are all used, and MESSAGE is the only warning.
expect_order() {
  expect_mean 2 "${@:2}" 2>errors
  if [[ -n $1 ]]; then contains errors "$1"; else expect "$(grep -c ^warning errors)" 0; fi
}

check_date_spellings() {
  expect_order "" 'time,x\n500,1\n1000,2\n1500,3\n'
  expect_order "" 't,x\nNov-68,1\nDec-68,2\nJan-69,3\n'
  expect_order "" 't,x\n1/1/2024 12:00 a.m.,1\n1/1/2024 1:00 a.m.,2\n1/1/2024 1:00 p.m.,3\n'
  expect_order "" 'n,x,installed\n1,1,2001-05-01\n2,2,1999-01-01\n3,3,2010-01-01\n'
  expect_order "reverse order" 'trade_date,x\n20240301,1\n20240229,2\n20240228,3\n'
  expect_order "the numbers descend" 'week,x\n3,1\n2,2\n1,3\n' --label week
  expect_order "the numbers descend" 'Jahr;Monat;x\n2024;3;1\n2024;2;2\n2024;1;3\n'
  expect_order "the numbers descend" 'depth,x\n2100,1\n2090,2\n2080,3\n'
}

# expect_mean MEAN CONTENT OPTION...
expect_mean() {
  printf "$2" | "$program" - --column x --states 1 "${@:3}" >output
  contains output "x: mean $1,"
}

check_signs_and_ambiguous_numbers() {
  expect_mean -3 't;x\na;(1,5)\nb;−2\nc;3-\nd;-€4\ne;(4,5 €)\nf;.\n'
  expect_mean 1.5 'x\n1,25\n1,75\n'
  expect_mean 1.5 't,x\n1,1.250\n2,1.750\n'
  expect_mean 1500 't;x;y\n1;1.250;0,5\n2;1.750;1\n'
  local ambiguous='t,x\n1,"1,250"\n2,"1,750"\n'
  refuses_file 'line 2: "1,250" in column "x" is ambiguous' "$ambiguous"
  contains errors "--decimal-point to read it as 1250, or --decimal-comma to read it as 1.25"
  expect_mean 1500 "$ambiguous" --decimal-point
  expect_mean 1.5 "$ambiguous" --decimal-comma
  refuses_file '"1.250" in column "x" is ambiguous' 't;x\n1;1.250\n'
  refuses_file '"1.250" in column "x" is ambiguous' 't;x\n01.2019;1.250\n02.2019;1.750\n'
  refuses_file 'line 3: "1,5" in column "x" is not a number with a decimal point' 't;x\n1;1.5\n2;1,5\n'
  refuses_file 'line 3: "0.05" in column "x" has a different percent' 't,x\n1,5%%\n2,0.05\n'
  refuses_file 'line 2: the row should have 3 cells, but has 4' 't,x,note\na,1,322.5,\n'
  refuses_file 'a value that contains the separator needs quotation marks' 't,x\na,1,322.5\n'
}

check_cells_are_unchanged() {
  printf 'x,t\n1,-1.25%%\n2,"-1,5"\n3,+3\n4,-1e5\n5,"-1,322.5"\n6,-\n 7.0 , a \n8,"b\r\nc"\n9,007\n' >text.csv
  "$program" text.csv --column x --states 1 >output
  cmp text.csv <(sed 's/,0,1.0000$//;1s/,hidden.*//' text.states.csv)
}

check_repeated_names() {
  printf 'a,x,A,hidden_state\n1,2,3,4\n5,6,7,8\n' >names.csv
  "$program" names.csv --column x --states 1 >output 2>errors
  contains errors 'line 1: more than one column is named "a"'
  contains errors 'the input already has a column "hidden_state"'
  expect "$(head -n 1 names.states.csv)" "a,x,A,hidden_state,hidden_state_2,state_probability"
}

# With one state the estimates are those of the values that are there.
check_missing_values() {
  printf 'day,x\n1,1\n2,\n3,NA\n4,#N/A\n5,3\n' >gaps.csv
  printf 'x\n1\n\n""\nnan\n3\n\n' >column.csv
  local file
  for file in gaps column; do
    "$program" $file.csv --column x --most-states 1 >output
    contains output "5 rows, 3 missing values"
    contains output "x: mean 2, standard deviation 1"
  done
  expect "$(sed -n 3p gaps.states.csv)" "2,,0,1.0000"
  "$program" gaps.csv --column x >output
  sed '/^191[0-4]/s/,.*/,/' nile.csv >holes.csv
  "$program" holes.csv --column flow --states 2 >output
  expect "$(changes holes.states.csv)" "1871 1 1899 0"
}

check_text_stays_text() {
  printf '<b>&,x\n=1+1,-1\n"@a,""b""",2\n-3,4\n' >text.csv
  "$program" text.csv --column x --label '<b>&' --states 1 >output
  expect "$(tail -n +2 text.states.csv)" "'=1+1,-1,0,1.0000
\"'@a,\"\"b\"\"\",2,0,1.0000
-3,4,0,1.0000"
  contains text.states.svg ">&#60;b&#62;&#38;</text>"
}

# refuses_file MESSAGE CONTENT
refuses_file() { printf "$2" >bad.csv && refuses "$1" bad.csv --column x; }

check_bad_input() {
  refuses 'choose with --column NAME among "year", "flow"' nile.csv
  refuses 'there is no column "flood" among "year", "flow"' nile.csv --column flood
  refuses 'the column "Flow" is chosen twice' nile.csv --column flow --column Flow
  refuses "must be from 1 to 12" nile.csv --column flow --states 13
  refuses "absent.csv: No such file" absent.csv --column x
  refuses "Is a directory" . --column x
  refuses_file "the file is empty" '\n'
  refuses_file "give it with --separator" 't:x\n1:2\n'
  refuses_file 'line 1: two columns are named "x"' 'x,x\n1,2\n'
  refuses_file 'line 3: the row should have 2 cells, but has 3' 't,x\n1,2\n2,3,5\n'
  refuses_file 'line 2: the row should have 2 cells, but has 1' 't,x\n1\n'
  refuses_file '"inf" in column "x" is not a number' 't,x\n1,inf\n'
  refuses_file 'line 2: a quoted cell has text after' 'x,t\n1,"a\n2,b\n3,"c"\n'
  refuses_file 'line 3: this header differs from the one on line 1' 't,x\n1,2\nx,t\n3,4\n'
  refuses_file 'UTF-16' '\377\376x\0\n\0'
  refuses_file 'line 2: a quotation mark is never closed' 'x,t\n1,"a\n2,b\n'
  refuses_file 'line 2: this is not UTF-8 text' 'x,t\n1,caf\351\n'
  refuses_file 'the column "x" has no numbers' 't,x\n1,\n'
  printf 'x\n1.5\n' >point.csv
  refuses '"1.5" in column "x" is not a number with a decimal comma' point.csv --column x --decimal-comma
}

check_keeps_input() {
  cp nile.csv out.states.csv
  refuses "out.states.csv would overwrite the input" out.states.csv --column flow --output out
  ln -s nile.csv nile.model.json
  refuses "nile.model.json would overwrite the input" nile.csv --column flow
  cmp nile.csv out.states.csv
}

check_real_old_faithful() {
  "$program" "$real/old_faithful.csv" --column waiting --column duration --most-states 3 >output
  contains output " -1341.93 "
  contains output " -1183.68 "
}
