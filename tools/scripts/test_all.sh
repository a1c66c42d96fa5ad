# shellcheck shell=bash disable=SC2154
# "tools/dev test --all": the checks that need big packages. It runs after the plain tests.

tightwire=$root/build/release/tightwire
play_demo() { build/release/tightwire-demo build/demo "$@" | tail -n 12; }

# runtime NAME [OPTION...] builds the library alone, and its adapter, in build/NAME.
runtime() {
  configure release -B "build/$1" -DTIGHTWIRE_PROGRAM=OFF "${@:2}"
  build "$1" tightwire-adapter >/dev/null 2>"build/$1/log" || { cat "build/$1/log" && false; }
}

check_transports() {
  need golang-go golang-github-xtaci-kcp-dev tshark
  build/release/proxy_test --run_test=big
}

build_csharp() {
  need mono-mcs mono-runtime libmono-system-core4.0-cil
  conformance/csharp/build.sh build/csharp
}

check_csharp() {
  build_csharp
  "$tightwire" conformance -- mono build/csharp/adapter.exe
  "$tightwire" conformance --differential 20000 -- mono build/csharp/adapter.exe
  play_demo mono build/csharp/relay.exe
}

check_compilers() {
  need "${clang_packages[@]}"
  local compiler flags name
  for compiler in g++ clang++-19; do
    for flags in -O0 "-O3 -march=native"; do
      name=$compiler${flags:0:3}
      runtime "$name" -DCMAKE_CXX_COMPILER=$compiler -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="$flags"
      "$tightwire" conformance -- "build/$name/tightwire-adapter"
    done
    grep -q '#error' <($compiler -std=c++20 -ffast-math -I. -fsyntax-only codec/quantize/quantizer.cpp 2>&1)
  done
}

check_aarch64() {
  need g++-aarch64-linux-gnu qemu-user
  runtime aarch64 --toolchain "$root/cmake/aarch64.cmake"
  "$tightwire" conformance -- qemu-aarch64 -L /usr/aarch64-linux-gnu build/aarch64/tightwire-adapter
}

check_windows() (
  need g++-mingw-w64-x86-64-posix wine wine64
  runtime windows --toolchain "$root/cmake/mingw.cmake"
  build windows
  export WINEPREFIX=$root/build/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree=;mshtml="
  mkdir -p "$WINEPREFIX"
  trap 'wineserver -k || true' EXIT # Only the server of this prefix.
  wineserver -p
  wine wineboot >/dev/null 2>&1
  "$tightwire" conformance --timeout 60s -- wine build/windows/tightwire-adapter.exe
  TIGHTWIRE_DEMO_SOLO=1 play_demo wine build/windows/tightwire-relay.exe
)

check_fuzzers() {
  build_fuzzer
  play_demo >/dev/null
  fuzz/test/campaign_test.py build/fuzz/tightwire-fuzzer "$tightwire" build/demo/{arena.plan,second.pcap}
  "$root/tools/dev" fuzz --seconds 50
  build_csharp
  campaign --folder "$root/build/replay" --replay "mono $root/build/csharp/adapter.exe" codec rules link plan
}

# The fuzzers' build has AddressSanitizer and UndefinedBehaviorSanitizer, and here meets sockets.
check_addresses() {
  build_fuzzer
  build fuzz tightwire
  # The sanitizer itself needs a free descriptor to check a virtual call.
  TIGHTWIRE=$root/build/fuzz/tightwire build/release/proxy_test --run_test='!traffic/out_of_descriptors*'
}

check_browser() {
  need chromium chromium-driver python3-selenium
  /usr/bin/python3 tools/test/report_in_browser.py "$tightwire" build/release/demo
}

check_threads() {
  configure sanitizers -B build/threads -DCMAKE_CXX_FLAGS="-gline-tables-only -fsanitize=thread"
  build threads tightwire
  TIGHTWIRE=$root/build/threads/tightwire TSAN_OPTIONS=halt_on_error=1 build/release/proxy_test
}

# Unpacks both packages outside the checkout, and uses them as a studio would.
check_packages() (
  "$root/tools/dev" package
  place=$(mktemp -d)
  trap 'rm -rf "$place"' EXIT
  for package in build/packages/*.deb; do dpkg-deb -x "$package" "$place"; done
  (cd "$place" && usr/bin/tightwire conformance)
  tools/test/check_links.py "$place/usr/share/doc/tightwire"
  TIGHTWIRE=$place/usr/bin/tightwire play_demo
  "$place/usr/bin/tightwire-fuzz" --folder "$place/fuzz" --seconds 2 \
    --plan build/demo/arena.plan --capture build/demo/second.pcap bytes

  cmake -S tools/demo/c_player -B "$place/found" -G Ninja -DCMAKE_PREFIX_PATH="$place/usr" >/dev/null
  cmake -S tools/demo/c_player -B "$place/fetched" -G Ninja -DTIGHTWIRE_GIT="$root" >/dev/null
  ninja -C "$place/found" --quiet
  ninja -C "$place/fetched" --quiet player_static
  pc=$(find "$place/usr" -name tightwire.pc)
  pkg-config --cflags --libs "$pc" | xargs cc tools/demo/c_player/player.c -o "$place/player"
  for player in found/player_shared fetched/player_static; do
    TIGHTWIRE_DEMO_SOLO=1 play_demo "$place/$player"
  done
)

check_deploy() {
  need systemd prometheus
  tools/scripts/check_deploy.sh "$tightwire"
}

for check in ${TIGHTWIRE_CHECKS:-transports csharp compilers aarch64 windows fuzzers addresses threads browser packages deploy}; do
  echo "== $check, at ${SECONDS}s"
  "check_$check"
done
