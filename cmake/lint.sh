#!/bin/bash
# Usage: lint.sh check|format [FILE...]
# Checks or formats the files, by default all C++ and CUDA. `check` needs both presets configured.
set -euo pipefail
cd "$(dirname "$0")/.."

folders=(kernels host tests bench)
trees=(build build/sanitize) # The second has the files of a build without CUDA.

# Copies a build tree's compile commands to TREE/lint for clang, which does not know nvcc's flags.
# It still parses and checks device code. Warnings are the compiler's business, hence no -Werror.
write_clang_database() {
  local clang='clang++ --cuda-path=\1 -Wno-unknown-cuda-version --cuda-host-only -nocudalib'
  clang+=' -isystem \1/include/cccl' # nvcc adds Thrust's folder unasked.
  local nvcc_only='forward-unknown|-no-compress|gencode|-generate-code|arch|Xcompiler|Xptxas'
  nvcc_only+='|-expt|-extended|-?fmad'
  mkdir -p "$1/lint"
  sed -E '/"command": "[^ ]*nvcc /{
      s#"([^ ]*)/bin/nvcc #"'"$clang"' #
      s# -x cu # -x cuda #
      s# (\\")?-('"$nvcc_only"')[^ ]*##g
    }
    s# -Werror[^ ]*##g' "$1/compile_commands.json" >"$1/lint/compile_commands.json"
}

# Prints clang-tidy's arguments for the unit that holds a file, from the first tree that builds it.
tidy_arguments() {
  local tree unit
  for tree in "${trees[@]}"; do
    while read -r unit; do
      if [[ $unit == */$1 ]] || { [[ $unit == */Unity/* ]] && grep -qF "/$1\"" "$unit"; }; then
        echo "-p $tree/lint $unit"
        return
      fi
    done < <(sed -nE 's/^ *"file": "(.*)",?$/\1/p' "$tree/lint/compile_commands.json" | grep -F -e "/$1" -e /Unity/)
  done
  echo "slant: clang-tidy skips $1, which no preset builds on this machine" >&2
}

# clang-tidy sees a header only through a file that includes it.
check_headers_are_included() {
  local header status=0
  for header; do
    if ! grep -rqE "#include [\"<](.*/)?${header##*/}[\">]" "${folders[@]}"; then
      echo "$header: error: nothing includes this header, so nothing checks it" >&2
      status=1
    fi
  done
  return $status
}

mode=$1
shift
files=("$@")
if ((${#files[@]} == 0)); then
  mapfile -t files < <(find "${folders[@]}" -regextype egrep -regex '.*\.(cpp|hpp|cu|cuh|h)' | sort)
fi

if [[ $mode == format ]]; then
  exec clang-format-22 -i "${files[@]}"
fi

for tree in "${trees[@]}"; do write_clang_database "$tree"; done
headers=()
sources=()
for file in "${files[@]}"; do
  if [[ $file == *.cpp || $file == *.cu ]]; then sources+=("$file"); else headers+=("$file"); fi
done

status=0
clang-format-22 --dry-run -Werror "${files[@]}" || status=1
check_headers_are_included "${headers[@]}" || status=1
for file in "${sources[@]}"; do tidy_arguments "$file"; done | sort -u |
  xargs --no-run-if-empty -L 1 -P "${JOBS:-2}" clang-tidy-22 --quiet || status=1
exit $status
