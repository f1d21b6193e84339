# shellcheck shell=bash
# The Debian package: what `cmake --install` installs, and the control files in packaging/debian.

# package [FOLDER]: prints the package's path. It goes into FOLDER, by default build, in place of earlier ones.
package() (
  local folder=${1:-$ROOT/build} version
  need_debian binutils dpkg-dev
  use_program
  build build.ninja
  version=$("$MILLRACE_BIN" --version)
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  umask 022
  mkdir -p "$folder" "$work/debian/tmp/DEBIAN"
  folder=$(realpath "$folder")

  # dpkg's tools expect the layout of a source package.
  cd "$work" || exit
  install -D --strip "$MILLRACE_BIN" debian/tmp/usr/bin/millrace
  DESTDIR=$work/debian/tmp cmake --install "$BUILD" --prefix /usr --component support >/dev/null
  gzip -9n debian/tmp/usr/share/man/man1/millrace.1

  cp "$ROOT/packaging/debian/control" debian
  printf 'millrace (%s) stable; urgency=medium\n\n  * See CHANGELOG.md.\n\n -- The Millrace project <>  %s\n' \
    "${version#millrace }" "$(date -R)" >debian/changelog
  install "$ROOT"/packaging/debian/{postinst,prerm,postrm} debian/tmp/DEBIAN
  install -m 0644 "$ROOT/packaging/debian/conffiles" debian/tmp/DEBIAN
  (cd debian/tmp && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
  dpkg-shlibdeps debian/tmp/usr/bin/millrace
  dpkg-gencontrol
  rm -f "$folder"/millrace_*.deb
  dpkg-deb --root-owner-group -Zxz -z1 --build debian/tmp "$folder" >/dev/null
  echo "$folder"/millrace_*.deb
)
