#!/usr/bin/env bash
# files.sh FOLDER: gives the examples in FOLDER files as people save them, and wrong ones.
set -uo pipefail
examples=$1
cd "$(mktemp -d)" || exit
trap 'rm -rf "$PWD"' EXIT
failures=0

# expect STATUS PATTERN CONTENT PROGRAM ARGUMENT...: saves CONTENT as `file`, and runs the program.
expect() {
  printf '%b' "$3" >file
  output=$("$examples/$4" "${@:5}" 2>log)
  status=$?
  [ "$1" = 0 ] || output=$(cat log)
  # shellcheck disable=SC2053
  if [ $status != "$1" ] || [[ $(tr -s ' \n' ' ' <<<" $output") != " "$2" " ]]; then
    echo "$4 on '$3' gave status $status and '$output', not $1 and '$2'"
    failures=$((failures + 1))
  fi
}
mark='\xef\xbb\xbf'

printf '>a\nTACT\n' >a.fasta
for content in '>b\nGACGT\n' '>b\nGACGT' '>b x>y\nGA\nCG\nT\n' '>b\ngacgt\n' '>b\r\nGAC\r\nGT\r\n' '>b\rGAC\rGT\r' \
  '\n\n>b\n\nGAC \n\n\tGT\n\n' "$mark>b\nGACGT\n"; do
  expect 0 2 "$content" align a.fasta file
  expect 0 2 "$content" align file a.fasta
done
expect 0 -2 '>b\nT\n' align a.fasta file
expect 1 'missing: No such file*' '' align a.fasta missing
expect 1 '.: Is a directory' '' align . a.fasta
expect 1 'file is not FASTA: it is empty.' '\n' align a.fasta file
expect 1 '*does not start with*' 'GACGT\n' align a.fasta file
expect 1 '*FASTQ.' '@read\nGACGT\n+\nIIIII\n' align a.fasta file
expect 1 '*gunzip.' '\x1f\x8b\x08' align a.fasta file
expect 1 '*UTF-16*' '\xff\xfe>\0b\0' align a.fasta file
expect 1 'file has a title, but no bases.' '>b\n' align a.fasta file
expect 1 'file:3: a second sequence*' '>b\r\nGA\r\n>c\r\nGT\r\n' align a.fasta file
expect 1 "file:2: '-' (byte 45) is not a base." '>b\nGA-GT\n' align a.fasta file

for content in 'to be or not to be' 'To be,\r\n\r\nOR not to BE.\r\n' "${mark}to be or\nnot to be\n"; do
  expect 0 '2 be 2 to 1 not 1 or' "$content" wordfreq file
done
expect 0 '2 abcdefghijklm 1 abcdefghijkl 1 abcdefghijklmn 1 abcdefghijkln 1 z' \
  'abcdefghijklm z abcdefghijkln abcdefghijklmn abcdefghijkl ABCDEFGHIJKLM' wordfreq file
expect 0 '1 a' 'a' wordfreq file
expect 1 'missing: No such file*' '' wordfreq missing
expect 1 '. is not a regular file.' '' wordfreq .
expect 1 'file is empty.' '' wordfreq file
expect 1 'file has a zero byte at 3*UTF-16*' '\xff\xfet\0o\0' wordfreq file

banner='%%MatrixMarket matrix coordinate'
for content in "$banner real general\n3 2 3\n3 2 8\n1 1 2\n1 2 -1\n" \
  "$mark${banner^^} INTEGER GENERAL\r\n% note\r\n\r\n 3 2 3\r\n3\t2\t8\r\n\r\n1 1 2e0\r\n1 2 -1"; do
  expect 0 '\[1.5, 0, 4\]' "$content" spmv file
done
expect 0 '\[1.5, 1\]' "$banner pattern symmetric\n2 2 2\n1 1\n2 1\n" spmv file
expect 0 '\[0, 0\]' "$banner real general\n2 2 0\n" spmv file
expect 1 'missing: No such file*' '' spmv missing
expect 1 'file does not start with*' '1,2\n3,4\n' spmv file
expect 1 "file is 'coordinate complex general'*" "$banner complex general\n1 1 1\n1 1 2 3\n" spmv file
expect 1 'file:3: the row is 0, but*1 to 2.' "$banner real general\n2 2 1\n0 1 5\n" spmv file
expect 1 'file:3: expected 3 numbers*' "$banner real general\n2 2 1\n1 1 5,5\n" spmv file
expect 1 'file states 2 entries, but ends after 1.' "$banner real general\n2 2 2\n1 1 5\n" spmv file
expect 1 'file:4: the file states only 1 entries.' "$banner real general\n2 2 1\n1 1 5\n2 2 5\n" spmv file

expect 0 '0 pairs of neighbours' '' particles 1 picture.pgm
expect 1 "COUNT is '1e6'*" '' particles 1e6 picture.pgm
expect 1 '*missing/picture.pgm: No such file*' '' particles 10 missing/picture.pgm
exit $((failures > 0))
