# Checks of speakers.cpp.

# Two classes with the same values in opposite order, which only a model of time can tell apart.
sweeps() {
  echo "utterance,speaker,pitch"
  awk -v count="$1" 'BEGIN {
    for (u = 0; u < count; ++u) for (t = 0; t < 12; ++t)
      print u "," (u % 2 ? "falling" : "rising") "," (u % 2 ? 11 - t : t) + (u * 7 + t * 3) % 5 / 10 }'
}
sweeps 12 >train.csv
sweeps 4 >test.csv

check_order_decides() {
  "$program" train.csv test.csv >output 2>report
  expect "$(cut -d , -f 1-3 output)" "utterance,speaker,recognised
0,rising,rising
1,falling,falling
2,rising,rising
3,falling,falling"
  contains report "4 of 4 recordings are recognised correctly"
}

check_unknown_speakers() {
  printf 'Pitch;Utterance\n9,5;=b\n;=b\n5;=b\n0,5;=b\n1;a\n6;a\n10;a\n' >unknown.csv
  tr ',.' ';,' <train.csv >semicolons.csv
  expect "$("$program" semicolons.csv unknown.csv --separator ';' --decimal-comma | cut -d ';' -f 1-3)" \
    "utterance;speaker;recognised
'=b;;falling
a;;rising"
}

check_formats() {
  local expected file
  expected=$("$program" train.csv test.csv --starts 1)
  mkdir formats
  tr ',.' ';,' <train.csv >formats/semicolons.csv
  { echo 'Sweeps, "A" series' && sed '1a ,,Hz' train.csv && printf 'Yhteensä,6,820.8\nSource: none\n'; } >formats/notes.csv
  { head -n 13 train.csv && sed 2,13d train.csv; } | tr , '\t' >formats/repeated_header.csv
  for file in formats/*; do
    echo "$file"
    expect "$("$program" "$file" test.csv --starts 1)" "$expected"
  done
}

check_output_names() {
  sed -i '1s/speaker/recognised/;s/^0,/-1.25%,/;s/rising/@up/' train.csv test.csv
  "$program" train.csv test.csv --speaker recognised --starts 1 >output 2>errors
  expect "$(head -n 2 output | cut -d , -f 1-3)" "utterance,recognised,recognised_2
-1.25%,'@up,'@up"
  contains errors 'the input already has a column "recognised"'
}

check_bad_input() {
  cut -d , -f 1,2 test.csv >bare.csv
  refuses 'bare.csv: there is no column "pitch" among "utterance", "speaker"' train.csv bare.csv
  refuses "there is no column of features" bare.csv test.csv
  sed '3s/rising//' train.csv >unnamed.csv
  refuses 'line 3: the cell in column "speaker" is empty' unnamed.csv test.csv
  sed 's/rising,.*/rising,/' train.csv >silent.csv
  refuses 'the column "pitch" has no numbers for "rising"' silent.csv test.csv
  sed '1s/$/,pitch/;2,$s/$/,1/' train.csv >twice.csv
  refuses 'line 1: two columns are named "pitch"' twice.csv test.csv
  sed '2s/[^,]*$/#DIV!/;2,13s/^0/u0/' train.csv >error.csv
  refuses 'line 2: "#DIV!" in column "pitch" is not a number' error.csv test.csv
  sed '2s/rising/Rising/' train.csv >case.csv
  refuses 'line 3: "rising" and "Rising" are treated as different speakers' case.csv test.csv
  head -n 1 test.csv >header.csv
  refuses "there are no rows below the header" train.csv header.csv
  refuses "--states must be from 1 to 100" train.csv test.csv --states 0
}

vowels() { "$program" "$real"/japanese_vowels_{train,test}.csv "$@" >output 2>report; }

# From hmmlearn 0.3.3: the best of a hundred restarts, and then one run from equal stretches.
check_real_vowels() {
  vowels
  expect "$(grep -o 'log-likelihood .*' report | cut -d ' ' -f 2 | xargs)" \
    "3697.93 4609.38 3497.94 5404.77 3866.80 5706.05 4344.89 3271.43 3139.02"
  vowels --starts 1
  contains report "358 of 370"
  vowels --starts 1 --full
  contains report "365 of 370"
}
