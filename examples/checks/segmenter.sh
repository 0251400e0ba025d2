# Checks of segmenter.cpp.

cut_text() { "$program" "${@:2}" <<<"$1"; }
compare_with_jieba() { /usr/bin/python3 -B "$examples/segmenter/against_jieba.py" --program "$program" --repeats 1 "$@"; }

check_modes() {
  expect "$(cut_text 我来到北京清华大学)" 我/来到/北京/清华大学
  expect "$(cut_text 我来到北京清华大学 --mode full)" 我/来到/北京/清华/清华大学/华大/大学
  expect "$(cut_text 我来到北京清华大学 --mode hmm)" 我来/到/北京/清华大学
  expect "$(cut_text 他来到了网易杭研大厦 --separator ' ')" "他 来到 了 网易 杭研 大厦"
  expect "$(cut_text 他来到了网易杭研大厦 --mode dictionary)" 他/来到/了/网易/杭/研/大厦
  # The tables let this character begin a word and nothing else.
  expect "$(cut_text 佴 --mode hmm)" 佴
}

check_agrees_with_jieba() {
  printf '%s\n' 齐齐哈尔 '阿珂 nr' '小茗 0' '必不可少 0' '生命的 3 n' 的起 '没有人 1' 没有人 '万 吨' >user.txt
  compare_with_jieba --add user.txt >output <<'TEXT'
今年的产量增长了3.5%，达到1.2.3万吨，，真是必不可少。
她穿着T恤，在AT&T用C++写x86_64程序--没有人知道。
  小茗和阿珂住在  黑龙江省齐齐哈尔市　（é１２ａ）

研究生命的起源 5%% 1.5a a.b
TEXT
  expect "$(grep -c '| 5 of 5 |' output)" 4
}

check_own_dictionary() {
  printf '研究 10 v\n研究生 10\n\n生命 10\n命 1\n' >words.txt
  expect "$(cut_text 研究生命 --dictionary words.txt)" 研究/生命
  printf '命 20\n' >more.txt
  expect "$(cut_text 研究生命 --dictionary words.txt --add more.txt)" 研究生/命
  printf '清华大学 0\n' >less.txt
  expect "$(cut_text 来到清华大学 --add less.txt)" 来到/清华/大学
}

# The expected words are those of jieba 0.42.1 after load_userdict.
check_user_dictionary() {
  printf '%s\n' 云计算 '凱特琳 nz' '李小福 2 nr' 'Edu Trust认证 2000' 'New York' 'iPhone 6 Plus' '杭研 0' \
    '清华大学 0' '北京大学 0' '北京大学 v' '中将 99999999999' '中将 1' 台中 很好 >user.txt
  printf '%s\n' 李小福是云计算专家凱特琳 他来到了网易杭研大厦 我来到北京清华大学和北京大学 台中很好 \
    'Edu Trust认证 New York iPhone6' >text.txt
  expect "$("$program" --add user.txt text.txt 2>warnings)" "李小福/是/云计算/专家/凱特琳
他/来到/了/网易/杭/研/大厦
我/来到/北京/清华/大学/和/北京大学
台中/很好
Edu/ /Trust/认证/ /New/ /York/ /iPhone6"
  contains warnings 'line 4: the word "Edu Trust认证" never matches, because text is split at " " (3 such words'
  expect "$(cut_text 清华大学和北京大学 --mode hmm --add user.txt)" 清/华/大/学/和/北/京/大/学
}

# A small dictionary and HMM load quickly. Without the user's entry the words are 研究/生命.
check_user_dictionary_formats() {
  printf '研究 10\n生命 10\n命 10\n' >main.txt
  echo '研究 生命' >train.txt
  local entry options=(--dictionary main.txt --train train.txt)
  for entry in '研究生 50' $'\357\273\277研究生 50 n\r\n\r' $'研究生\t50\tN' ' 研究生  050 ' '研究生　50' $'研究生 0\n研究生 50'; do
    expect "$(cut_text 研究生命 "${options[@]}" --add <(echo "$entry") 2>&1)" 研究生/命
  done
  for entry in 研究生,50 '研究生 1.5' '研究生 -50' '研究生 ５０' '研究生 N'; do
    expect "$(cut_text 研究生命 "${options[@]}" --add <(echo "$entry") 2>warnings)" 研究/生命
    contains warnings "line 1: the word \"$entry\" never matches"
  done
  echo '研究生 99999999999999999999' >user.txt
  refuses 'user.txt: line 1: the frequency "99999999999999999999" is not an integer from 0 to' --add user.txt
}

# The path is SBME. Only B to M is uncertain, at 1/2. With 7 symbols, each counted once more, the characters have
# 3/10, 2/9, 2/8 and 3/9. The product is 1/360.
check_training() {
  printf '甲 乙丙丁\n甲\343\200\200戊丁 己\n' >train.txt
  printf '甲 乙丙丁\n' >test.txt
  expect "$("$program" --mode hmm --train train.txt --jieba absent --score test.txt)" \
    "2 correct of 2 found and 2 expected: F1 1.0000
log-probability of the HMM's paths -5.8861"
}

check_saved_differently() {
  printf '我来到北京\n\n清华大学\n' >clean.txt
  expect "$(as_on_windows clean.txt | "$program")" $'我/来到/北京\n\n清华大学'
  expect "$(tr '\n' '\r' <clean.txt | "$program")" $'我/来到/北京\n\n清华大学'
  expect "$("$program" /dev/null | wc -c)" 0
  expect "$(seq 5000 | sed 's/.*/我来到北京/' | "$program" | uniq -c | xargs)" "5000 我/来到/北京"
}

check_bad_input() {
  printf 'a\n\316\322\300\264\n' >gbk.txt
  refuses "gbk.txt: line 2: this is not UTF-8 text" gbk.txt
  refuses "install python3-jieba" --jieba absent
  refuses '--mode is "quick", not one of: precise' --mode quick
  printf '杭研\n' >word.txt
  refuses 'word.txt: line 1: "杭研" is not WORD FREQUENCY [TAG]; load a user dictionary with --add' --dictionary word.txt
  refuses "word.txt: no line has words with spaces between them" --mode hmm --train word.txt
}

# as_words: the runs of standard input, cut by the tags of an independent Viterbi. Each character has 3 bytes.
as_words() {
  LC_ALL=C awk -F '\t' '{
    for (i = 1; i <= length($6); ++i)
      printf "%s%s", substr($2, 3 * i - 2, 3), i == length($6) ? "\n" : substr($6, i, 1) ~ /[ES]/ ? " " : "" }'
}

check_real_runs() {
  tail -n +2 "$real/zh_jieba_runs.tsv" >runs.tsv
  cut -f 2 runs.tsv | "$program" --mode hmm --separator ' ' >output
  expect "$(wc -l <output)" 6867
  as_words <runs.tsv | diff output -
  grep -F plain runs.tsv | as_words | "$program" --mode hmm --score >output
  contains output "paths -432375.9131"
}

check_real_sentences() {
  tail -n +2 "$real/zh_jieba_sentences.tsv" | cut -f 3 | compare_with_jieba >output
  contains output "| precise | 1965 of 2000 |"
  contains output "| dictionary | 2000 of 2000 |"
  contains output "| full | 2000 of 2000 |"
  contains output "| hmm | 1964 of 2000 |"
}

# From NumPy. Some paths tie, which moves F1 but not their probability.
check_real_training() {
  "$program" --mode hmm-all --train "$real/zh_words_train.txt" --score "$real/zh_words_test.txt" >output
  near "$(awk 'NR == 1 { print $NF }' output)" 0.7834 0.001
  contains output "paths -127153.4778"
  "$program" --mode hmm --score "$real/zh_words_test.txt" >output
  contains output "7918 correct of 10903 found and 12012 expected: F1 0.6911"
}
