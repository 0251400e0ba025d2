# Checks of tagger.cpp. The small samples are model-labelled.

two_columns() { tr ' /' '\n\t' <<<"${1//$'\n'/  }"; }
two_columns "I/PRON can/AUX fish/VERB ./PUNCT
we/PRON can/AUX swim/VERB ./PUNCT
the/DET can/NOUN rusted/VERB ./PUNCT
the/DET fish/NOUN jumped/VERB ./PUNCT
I/PRON saw/VERB the/DET #/SYM 7/NUM ./PUNCT" >train.tsv
text=$'I can fish .\nthe can exploded .\nI saw the fish .'
tagged=$(two_columns "I/PRON can/AUX fish/VERB ./PUNCT
the/DET can/NOUN exploded/VERB ./PUNCT
I/PRON saw/VERB the/DET fish/NOUN ./PUNCT")

check_context_decides() {
  expect "$("$program" train.tsv <<<"$text")" "$tagged"
  echo "${tagged/AUX/NOUN}" >test.tsv
  "$program" train.tsv test.tsv --score >output
  contains output "12 of 13 tags are correct: 92.31%"
}

check_saved_differently() {
  awk -F '\t' -v OFS='\t' '
    NF == 0 { print; n = 0; next }
    n == 0 { print "# text = a comment"; print "1-2", "both", "_", "_", "_", "_", "_", "_", "_", "_" }
    { print ++n, $1, "_", $2, "X", "_", 0, "dep", "_", "_" }
    n == 2 { print "2.1", "unspoken", "_", "X", "_", "_", "_", "_", "_", "_" }' train.tsv >conllu.txt
  as_on_windows train.tsv >windows.txt
  { printf 'Word\tTag\n' && cat train.tsv; } >header.txt
  sed 's/^$/\t\n/;s/\t/ \t/' train.tsv >spaced.txt
  local file expected
  expected=$("$program" train.tsv train.tsv --score 2>&1)
  contains <(echo "$expected") "8 tags from 22 words in 5 sentences: AUX DET NOUN NUM PRON PUNCT SYM VERB"
  for file in *.txt; do
    echo "$file"
    expect "$("$program" "$file" "$file" --score 2>&1)" "$expected"
  done
}

check_escapes_formulas() {
  expect "$("$program" train.tsv <<<'=1+1 @a "=A1" -1.25% - " a=b' | cut -f 1 | paste -sd ' ')" \
    "'=1+1 '@a '\"=A1\" -1.25% - \" a=b "
}

check_bad_input() {
  refuses "absent.tsv: No such file" absent.tsv
  refuses "there are no tagged words" /dev/null
  tr '\t' , <train.tsv >commas.csv
  refuses 'commas.csv: line 1: "I,PRON" should have 2 or 10 columns with tabs' commas.csv
  sed '2s/AUX//' train.tsv >short.tsv
  refuses 'short.tsv: line 2: "can " should have 2 columns' short.tsv
  seq 20 | sed 's/^/NUM\t/' >swapped.tsv
  refuses "is the word in the first column?" swapped.tsv
  sed 's/[^\t]\+/"&"/g' train.tsv >quoted.tsv
  refuses "line 1: the tag is in quotation marks" quoted.tsv
  refuses "line 1: a tab stands between words; for tagged text give --score" train.tsv train.tsv
  refuses "--extra-count must be above 0" train.tsv --extra-count 0
  refuses '--extra-count needs a number, not "nan"' train.tsv --extra-count nan
  refuses '--extra-count needs a number, not "1,5"' train.tsv --extra-count 1,5
}

# NumPy counted and hmmlearn 0.3.3 decoded. A few words may differ by ties.
check_real_english() {
  "$program" "$real/en_pos_train.tsv" "$real/en_pos_test.tsv" --score >output
  contains output " of 25094 tags are correct"
  near "$(awk 'NR == 1 { print $1 }' output)" 22859 5
  contains output "log-probability of the paths -151953.30"
}
