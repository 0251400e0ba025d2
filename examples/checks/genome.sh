# Checks of genome.cpp.
lambda=$examples/data/lambda_virus.fa.gz
gzip -dc "$lambda" >clean.fa

# segments FIELDS FILE: those columns of the table, without its heading.
segments() { "$program" "$2" | grep -v '^#' | tail -n +2 | cut -f "$1" | tr '\t' ' '; }

# hmmlearn 0.3.3 gives this likelihood and these boundaries from the same start.
lambda_segments="1 176 AT-rich
177 22499 GC-rich
22500 31224 AT-rich
31225 33186 GC-rich
33187 38365 AT-rich
38366 46493 GC-rich
46494 48502 AT-rich"

check_lambda() {
  "$program" >output 2>progress
  contains output "log-likelihood -66678.0713 "
  contains output "(converged)"
  contains progress "iteration 1: log-likelihood -66"
  contains lambda_virus.segments.svg "48502 bases, 1 record, 7 segments"
  expect "$(segments 2-4 "$lambda")" "$lambda_segments"
}

check_saved_differently() {
  awk '{ printf "%s\r\n", $0 }' clean.fa >crlf.fa
  tr '\n' '\r' <clean.fa >cr.fa
  { printf '\357\273\277' && cat clean.fa; } >byte_order_mark.fa
  sed '2,$y/ACGT/acgt/' clean.fa >lower_case.fa
  sed '2,$y/T/U/' clean.fa >rna.fa
  sed '2,$s/........../& /g;G' clean.fa >spaced.fa
  { printf '\n;a comment\n' && cat clean.fa; } >comment.fa
  { head -n 1 clean.fa && tail -n +2 clean.fa | tr -d '\n'; } >one_line.fa
  sed $'1s/ /\302\240/g' clean.fa >no_break_spaces.fa
  gzip -c clean.fa >gzipped.fa
  local expected file
  expected=$("$program" "$lambda")
  for file in *.fa; do
    echo "$file"
    expect "$("$program" "$file")" "$expected"
  done
}

# Two copies have the same best model, and so twice the log-likelihood.
check_records() {
  { cat clean.fa && echo '>empty' && sed '1s/.*/> copy of lambda/' clean.fa; } >records.fa
  "$program" records.fa >output
  contains output "log-likelihood -133356.142"
  expect "$(segments 2-4 records.fa)" "$lambda_segments"$'\n'"$lambda_segments"
  expect "$(segments 1 records.fa | uniq)" $'gi|9626243|ref|NC_001416.1|\ncopy'
}

# print_repeated TEXT COUNT
print_repeated() { awk -v text="$1" -v count="$2" 'BEGIN { while (count--) printf "%s", text; print "" }'; }

# A run shorter than --min-gap is missing data: at the end of a record it extends the last segment and leaves the
# likelihood unchanged.
check_ambiguity_codes() {
  { cat clean.fa && echo NRYSWKMBDHVX-nryswkmbdhvx; } >ambiguous.fa
  "$program" ambiguous.fa --min-gap 26 >output
  contains output "log-likelihood -66678.0713 "
  contains output $'\t46494\t48527\tAT-rich'
  "$program" ambiguous.fa --min-gap 25 >output
  contains output $'\t48503\t48527\tunknown\tNA'
  refuses "--min-gap must be at least 1, not 0" --min-gap 0
}

check_gaps_at_record_ends() {
  {
    echo '>padded' && print_repeated n 10000 && tail -n +2 clean.fa && print_repeated N 10
    printf '>short\nNN\n>empty\n>long\n' && print_repeated N 500
  } >gaps.fa
  "$program" gaps.fa >output 2>progress
  expect "$(segments 2-4 gaps.fa)" "1 10000 unknown
$(awk '{ print $1 + 10000, $2 + 10000, $3 }' <<<"$lambda_segments")
58503 58512 unknown
1 2 unknown
1 500 unknown"
  expect "$(tail -n 3 output)" "$("$program" clean.fa | tail -n 3)"
  contains output "# 7 segments, 4 gaps (10512 bases)"
  contains progress "Learning from 48502 bases"
  contains gaps.segments.svg "59014 bases, 4 records, 7 segments, 4 gaps (10512 bases)"
}

check_gap_inside_segment() {
  local sequence
  sequence=$(tail -n +2 clean.fa | tr -d '\n')
  printf '>left\n%s\n>right\n%s\n' "${sequence::10000}" "${sequence:10000}" >contigs.fa
  { echo '>scaffold' && echo "${sequence::10000}" && print_repeated N 41498 && echo "${sequence:10000}"; } >gap.fa
  expect "$(segments 2-4 gap.fa | sed -n 2,4p)" "177 10000 GC-rich
10001 51498 unknown
51499 63997 GC-rich"
  expect "$("$program" gap.fa | tail -n 3)" "$("$program" contigs.fa | tail -n 3)"
  # A column of the state band is 100 bases wide, so those from x = 170 to 583 are inside the gap.
  expect "$(awk -F '"' '$4 == 285 && $2 >= 170 && $2 <= 583 { print $8, $10 }' gap.segments.svg | uniq -c | xargs)" \
    "414 50.0 #bbb"
}

# print_bgzip_block: standard input as a gzip member with bgzip's extra field. The block size in it is not read.
print_bgzip_block() { printf '\37\213\10\4\0\0\0\0\0\377\6\0BC\2\0\33\0' && gzip -n | tail -c +11; }

check_concatenated_files() {
  head -n 40 clean.fa >first
  { echo '>second' && sed -n 400,440p clean.fa; } >second
  gzip -k first second
  cat first second >both
  cat first.gz second >gzip_plain.fa
  cat first second.gz >plain_gzip.fa
  cat first.gz second.gz >gzip_gzip.fa
  { cat first.gz second.gz && head -c 70000 /dev/zero; } >padded.fa
  { cat first.gz && head -c 512 /dev/zero && cat second; } >padded_plain.fa
  { as_on_windows first && as_on_windows second; } >byte_order_marks.fa
  { head -c 999 both | print_bgzip_block && tail -c +1000 both | print_bgzip_block; } >no_end_marker
  { cat no_end_marker && print_bgzip_block </dev/null; } >bgzip.fa
  rm clean.fa
  local expected file
  expected=$("$program" both)
  for file in *.fa; do
    echo "$file"
    expect "$("$program" "$file")" "$expected"
  done
  expect "$(cat first.gz second | "$program" -)" "$expected"
  contains stdin.segments.svg ">standard input</text>"

  refuses "no_end_marker: the bgzip data is truncated" no_end_marker
  { cat first.gz && head -c 1 second.gz; } >truncated
  refuses "the gzip data is truncated" truncated
  head -c -1 first.gz >truncated
  refuses "the gzip data is truncated" truncated
  { head -c -8 first.gz && cat second; } >corrupt
  refuses "the gzip data is corrupt: incorrect data check" corrupt
  { cat first.gz && printf '\377'; } >garbage
  refuses "line 41: byte 255 is not ASCII text" garbage
  { head -c -1 first && cat second.gz; } >no_line_break
  refuses "line 40: '>' is inside a sequence line" no_line_break
}

check_names() {
  printf '><b>&\303\251\001\377x\357\277\276\355\240\200\344\270\nACGTTGCA\n>\nACGT\n' >'a<b.fa'
  "$program" 'a<b.fa' --svg picture.svg >output
  contains picture.svg '>&#60;b&#62;&#38;&#233;?&#65533;x?&#65533;&#65533;</text>'
  contains picture.svg '>a&#60;b.fa</text>'
  contains picture.svg '>record_2</text>'
  { printf '>' && print_repeated é 200 && echo ACGT; } >long.fa
  "$program" long.fa >output
  contains long.segments.svg ">$(print_repeated '&#233;' 111)&#8230;</text>"
}

check_formula_names() {
  printf '>%s\nACGT\n' =1+1 +A1 -A1 '@SUM(A1)' '"=1+1"' -1 a=b '"a"' "'a" >names.fa
  expect "$(segments 1 names.fa | uniq | paste -sd ' ')" "'=1+1 '+A1 '-A1 '@SUM(A1) '\"=1+1\" -1 a=b \"a\" 'a"
  contains names.segments.svg '>=1+1</text>'
}

check_bad_input() {
  refuses "absent.fa: No such file" absent.fa
  refuses "Is a directory" .
  refuses "standard input: there is no A, C, G or T" -
  : >empty.fa
  refuses "empty.fa: there is no A, C, G or T" empty.fa
  printf '>gap\nNNNN\n' >gap.fa
  refuses "there is no A, C, G or T" gap.fa
  printf '>protein\r\nMKV\r\nMEL\r\n' >protein.fa
  refuses "protein.fa: line 3: 'E' is not a base" protein.fa
  printf '@read\nACGT\n+\nIIII\n' >reads.fq
  refuses "line 1: '@' stands where FASTA has a '>'" reads.fq
  printf '\377\376>\0a\0' >utf16.fa
  refuses "is not ASCII text" utf16.fa
  head -c 5000 "$lambda" >cut.fa.gz
  refuses "cut.fa.gz: unexpected end of file" cut.fa.gz
  refuses "cannot write the picture to absent/picture.svg" clean.fa --svg absent/picture.svg
}

check_keeps_input() {
  cp clean.fa input.fa
  ln -s input.fa input.segments.svg
  refuses "would overwrite the input" input.fa
  refuses "would overwrite the input" input.fa --svg ./input.fa
  refuses "unexpected argument input.fa" clean.fa input.fa
  cmp clean.fa input.fa
}
