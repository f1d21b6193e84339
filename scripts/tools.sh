# shellcheck shell=bash
# The servers and tools that tests, the demo and benchmarks run. None is put on the PATH or started as a service.

# shellcheck disable=SC2034  # ./dev reads it.
TEST_TOOLS=(
  mysql-5.7.20 mysql-8.0.33 mysql-9.6.0 mariadb-10.11 percona-toolkit
  chromium java-8 kafka-0.10.2.2 debezium flink etcd prometheus vitess-24.0.4
)

make_venv() {
  need_debian python3-venv
  /usr/bin/python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$ROOT/scripts/requirements.txt"
}

# unpack_debian PACKAGE... FOLDER: for packages whose installation would start a service, or bring much that is unused.
unpack_debian() {
  local archive folder=${!#}
  as_root apt-get -qq update
  mkdir -p "$folder"
  (cd "$folder" && apt-get -qq download "${@:1:$#-1}")
  for archive in "$folder"/*.deb; do
    dpkg --extract "$archive" "$folder"
    rm "$archive"
  done
}

# Debian 12's Go is too old for go-mysql and Vitess. This one fetches a newer one if a module asks for that.
run_go() {
  local go
  go=$(cached go-1.26.3 from_conda go-nocgo=1.26.3)
  env -u GOROOT GOPATH="$CACHE/go" GOCACHE="$CACHE/go/build" CGO_ENABLED=0 GOFLAGS='-modcacherw -buildvcs=false' \
    GOTOOLCHAIN=auto "$go/bin/go" "$@"
}

build_go_mysql() { run_go build -C "$ROOT/bench/peers/go-mysql" -o "$1/go-mysql"; }

# build_vitess VERSION FOLDER: release 24.0.4 is the module's v0.24.4. Debugging data would only slow the build.
build_vitess() {
  local module=vitess.io/vitess@v0.${1/.0./.}
  run_go mod download "$module"
  run_go build -C "$CACHE/go/pkg/mod/$module" -gcflags=all=-dwarf=false -ldflags='-s -w' -o "$2/bin/" \
    ./go/cmd/{vtctldclient,vtctld,vttablet,vtgate}
}

# build_java_peer NAME FOLDER
build_java_peer() {
  need_debian default-jdk-headless
  from_maven "$ROOT/bench/peers/$1/pom.xml" "$2"
  javac -proc:none -cp "$2/*" -d "$2" "$ROOT/bench/peers/$1"/*.java
}

# make_debian_root FOLDER: leaves root.tar there, from the mirror that this machine uses.
make_debian_root() {
  local mirrors root
  need_debian debootstrap
  apt-get -qq update
  # shellcheck disable=SC2016  # apt fills it in.
  mirrors=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm')
  root=$(mktemp -d)
  chmod 0755 "$root"
  unshare --mount debootstrap --variant=minbase bookworm "$root" "${mirrors%%$'\n'*}" >/dev/null
  mkdir -p "$1"
  tar -cf "$1/root.tar" -C "$root" --exclude='./var/cache/apt/archives/*.deb' .
  rm -rf "$root"
}

# tool NAME: prints the tool's folder, after installing it if need be. A cache may be older than its machine, so the
# packages that a tool runs on are asked for each time.
tool() {
  case $1 in
    python)
      need_debian python3
      cached "python-$(digest "$ROOT/scripts/requirements.txt")" make_venv
      ;;
    mysql-5.*) cached "$1" from_conda "mysql=${1#mysql-}" ;;
    mysql-*) cached "$1" from_conda "mysql-client=${1#mysql-}" "mysql-server=${1#mysql-}" ;;
    mariadb-10.11)
      need_debian libaio1 libedit2 libncurses6 liburing2 libnuma1 libpmem1 libpcre2-8-0
      cached "$1" unpack_debian mariadb-server mariadb-server-core mariadb-client-core
      ;;
    percona-toolkit)
      need_debian perl libdbd-mysql-perl
      cached "$1" unpack_debian percona-toolkit
      ;;
    kafka-*)
      need_debian default-jre-headless
      cached "$1" from_maven "$ROOT/scripts/maven/$1.xml"
      ;;
    vitess-*) cached "$1" build_vitess "${1#vitess-}" ;;
    prometheus) cached "$1" unpack_debian prometheus ;;
    etcd) cached "$1" unpack_debian etcd-server etcd-client ;;
    go-mysql) cached "$1-$(digest "$ROOT/bench/peers/$1"/*)" build_go_mysql ;;
    debezium | flink)
      need_debian default-jre-headless
      cached "$1-$(digest "$ROOT/bench/peers/$1"/*)" build_java_peer "$1"
      ;;
    web-lint) cached biome-2.4.10-typescript-5.9.3 from_conda biome=2.4.10 typescript=5.9.3 ;;
    chromium)
      need_debian chromium fonts-inter fonts-jetbrains-mono
      echo /usr/bin
      ;;
    debian-12) cached "$1" make_debian_root ;;
    java-8) cached "$1" from_conda openjdk=8 ;;
    *) die "no tool is called $1" ;;
  esac
}

use_python() {
  local venv
  venv=$(tool python)
  export PATH=$venv/bin:$PATH PYTHONPATH=$ROOT/tests:$ROOT
}
