# shellcheck shell=bash
# Installs Debian packages, and everything else into a cache outside the checkout. Nothing is installed twice.

CACHE=$(realpath -m "${MILLRACE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/millrace}")
export MILLRACE_CACHE=$CACHE

say() { echo "dev: $*" >&2; }

die() {
  say "$@"
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    command -v sudo >/dev/null || die "this needs root, and sudo is missing: $*"
    sudo "$@"
  fi
}

# need_debian PACKAGE...
need_debian() {
  local package missing=() installed
  command -v dpkg-query >/dev/null || die "./dev needs Debian; docs/contributing.md shows how to build elsewhere"
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')
  for package; do
    [[ $'\n'$installed$'\n' == *$'\n'"installed $package"$'\n'* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing Debian packages: ${missing[*]}"
  as_root apt-get -qq update >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install \
    --no-install-recommends --no-remove "${missing[@]}" >/dev/null
}

# cached NAME COMMAND...: runs `COMMAND... FOLDER` unless an earlier run completed the folder, then prints its path.
cached() {
  local folder=$CACHE/$1
  shift
  if [[ ! -e $folder/.complete ]]; then
    mkdir -p "$CACHE/locks"
    (
      flock 9
      [[ ! -e $folder/.complete ]] || exit 0
      say "installing $folder"
      rm -rf "$folder"
      "$@" "$folder" >&2 9>&-
      touch "$folder/.complete"
    ) 9>"$CACHE/locks/${folder##*/}"
  fi
  echo "$folder"
}

# digest FILE...: names a cache folder after the files that it is made from.
digest() { cat "$@" | sha256sum | cut -c1-12; }

# from_conda SPEC... FOLDER
from_conda() {
  local specs=("${@:1:$#-1}")
  command -v micromamba >/dev/null ||
    die "micromamba is needed to install conda-forge's ${specs[-1]}. Put it on the PATH: https://mamba.readthedocs.io"
  need_debian ca-certificates
  micromamba create --yes --quiet --root-prefix "$CACHE/mamba" --prefix "${!#}" \
    --channel conda-forge --override-channels "${specs[@]}"
}

# from_maven POM FOLDER: the jars that POM depends on.
from_maven() {
  need_debian maven default-jre-headless
  mvn --batch-mode --quiet --file "$1" -Dmaven.repo.local="$CACHE/maven" -DoutputDirectory="$2" -DincludeScope=runtime \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies
}
