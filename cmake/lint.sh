#!/bin/bash
# Usage: lint.sh check|format [FILE...]
# Checks or formats the files, by default all C++ and CUDA. `check` needs a configured build/.
set -euo pipefail
cd "$(dirname "$0")/.."

folders=(kernels host tests bench)

# clang cannot read nvcc's command lines. This keeps their definitions and include paths, and has
# clang parse device code too, without compiling it.
write_clang_database() {
  local toolkit='--cuda-path=\1 -Wno-unknown-cuda-version'
  mkdir -p build/lint
  sed -E "/\"command\": \"[^ ]*nvcc /{
      s#\"([^ ]*)/bin/nvcc #\"clang++ $toolkit --cuda-host-only -nocudalib #
      s# -x cu # -x cuda #
      s# (\\\\\")?-(forward-unknown|-no-compress|gencode|-generate-code|arch|Xcompiler|Xptxas|-expt|-extended|-?fmad)[^ ]*##g
    }
    s# -Werror[^ ]*##g" build/compile_commands.json >build/lint/compile_commands.json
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

write_clang_database
headers=()
sources=()
for file in "${files[@]}"; do
  if [[ $file != *.cpp && $file != *.cu ]]; then
    headers+=("$file")
  elif grep -qF "/$file\"" build/lint/compile_commands.json; then
    sources+=("$file")
  else
    echo "slant: clang-tidy skips $file, which this configuration does not build"
  fi
done

status=0
clang-format-22 --dry-run -Werror "${files[@]}" || status=1
check_headers_are_included "${headers[@]}" || status=1
printf '%s\n' "${sources[@]}" |
  xargs --no-run-if-empty -n 1 -P "${JOBS:-2}" clang-tidy-22 --quiet -p build/lint || status=1
exit $status
