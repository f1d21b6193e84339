# shellcheck shell=bash
# The compiler, the libraries and the CMake build.

BUILD=$ROOT/build/release
BUILD_PACKAGES=(
  ca-certificates ccache cmake g++ mold ninja-build pkgconf
  libbz2-dev libcaf-dev libcli11-dev libboost1.81-dev libcurl4-openssl-dev libdeflate-dev libdragonbox-dev
  libfmt-dev libgmock-dev libgtest-dev liblz4-dev libmodpbase64-dev libre2-dev librocksdb-dev libsasl2-dev
  libsimde-dev libsimdjson-dev libsnappy-dev libssl-dev libyaml-cpp-dev libzstd-dev nlohmann-json3-dev
  prometheus-cpp-dev zlib1g-dev libabsl-dev libxxhash-dev libgrpc++-dev libprotozero-dev libjemalloc-dev
)

# MariaDB's connector also answers to the name mysqlclient, but cannot read a binlog.
mysqlclient_prefix() {
  grep -qs mysql_binlog_open /usr/include/mysql/mysql.h ||
    cached libmysqlclient-8.4.2 from_conda --no-deps mysql-devel=8.4.2
}

rdkafka_prefix() {
  pkgconf --atleast-version=2.6.1 rdkafka || cached librdkafka-2.14.1 from_conda --no-deps librdkafka=2.14.1
}

configure() {
  need_debian "${BUILD_PACKAGES[@]}"
  MYSQLCLIENT_PREFIX=${MYSQLCLIENT_PREFIX:-$(mysqlclient_prefix)}
  RDKAFKA_PREFIX=${RDKAFKA_PREFIX:-$(rdkafka_prefix)}
  export MYSQLCLIENT_PREFIX RDKAFKA_PREFIX
  # Paths are hashed relative to the checkout, so that a clone in another folder reuses the objects.
  export CCACHE_DIR=$CACHE/ccache CCACHE_BASEDIR=$ROOT CCACHE_NOHASHDIR=1
  [[ -e $BUILD/build.ninja ]] || cmake -S "$ROOT" --preset "${BUILD##*/}" --log-level=WARNING >/dev/null
}

# build TARGET...
build() {
  configure
  # The locale is part of a cached object's name.
  LANG=C.UTF-8 cmake --build "$BUILD" --parallel "$(nproc)" --target "$@" >&2
}

# Builds the program, unless MILLRACE_BIN names one.
use_program() {
  [[ -n ${MILLRACE_BIN:-} ]] || build millrace
  MILLRACE_BIN=$(realpath "${MILLRACE_BIN:-$BUILD/millrace}")
  export MILLRACE_BIN
}
