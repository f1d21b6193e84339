# shellcheck shell=bash
# Lint and formatting. Both take files or folders, by default the whole checkout.

# Sorts the files under the arguments into the arrays cpp, python, shell and web.
find_sources() {
  local file path
  cpp=() python=() shell=() web=()
  for path; do [[ -e $path ]] || die "no such file: $path"; done
  while IFS= read -r file; do
    file=${file#"$ROOT"/}
    case ${file#./} in
      *.cpp | *.h) cpp+=("${file#./}") ;;
      node/console/*.js | node/console/*.ts | node/console/*.css) web+=("$file") ;;
      *.py) python+=("$file") ;;
      *.sh | dev | .ci/run | packaging/debian/p*) shell+=("$file") ;;
    esac
  done < <(find "${@:-.}" \( -path ./build -o -name .git \) -prune -o -type f -print | sort)
}

# web_tool NAME ARG...
web_tool() {
  local folder
  folder=$(tool web-lint)
  CONDA_PREFIX=$folder PATH=$folder/bin:$PATH "$@"
}

format() {
  need_debian clang-format-19
  use_python
  find_sources "$@"
  ((${#cpp[@]} == 0)) || clang-format-19 -i "${cpp[@]}"
  ((${#python[@]} == 0)) || ruff check --quiet --select I --fix "${python[@]}"
  ((${#python[@]} == 0)) || ruff format --quiet "${python[@]}"
  ((${#web[@]} == 0)) || web_tool biome check --write --linter-enabled=false "${web[@]}" >/dev/null
}

# Runs every check, then fails if any did.
lint() {
  local status=0
  need_debian clang-format-19 clang-tidy-22 clang-tools-22 libclang-rt-22-dev shellcheck
  use_python
  find_sources "$@"
  if ((${#shell[@]})); then
    shellcheck --external-sources --check-sourced dev .ci/run packaging/debian/p* || status=1
  fi
  if ((${#python[@]})); then
    ruff format --quiet --diff "${python[@]}" || status=1
    ruff check --quiet "${python[@]}" || status=1
    mypy --no-error-summary || status=1
  fi
  if ((${#web[@]})); then
    web_tool biome check --error-on-warnings "${web[@]}" >/dev/null || status=1
    web_tool tsc --project node/console || status=1
  fi
  if ((${#cpp[@]})); then
    python scripts/check_includes.py "${cpp[@]}" || status=1
    python scripts/check_type_names.py || status=1
    clang-format-19 --dry-run --Werror "${cpp[@]}" || status=1
    # Brings the list of sources up to date without compiling any.
    configure
    ninja -C "$BUILD" --quiet build.ninja >/dev/null 2>&1 || build build.ninja
    python scripts/tidy.py "$BUILD" "$CACHE/tidy" "${cpp[@]}" || status=1
  fi
  ((status == 0)) || die "lint failed; ./dev format mends layout"
}
