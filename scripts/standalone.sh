# shellcheck shell=bash
# shellcheck disable=SC2154 # cache, jobs and tools are set by the scripts around this one
# Sourced by scripts/build, for the two builds that carry all their libraries: WebAssembly, and the
# portable wheel. What they install is kept in the user's cache.

# Unpacks Debian's sources of the libraries that have to be compiled for another target. It reads
# the system's own list of archives, and changes nothing of the system's.
need_sources() {
  local into=$cache/sources work name
  [[ ! -d $into ]] || return 0
  need dpkg-dev=dpkg-source
  work=$(mktemp -d "$cache/sources-XXXXXX")
  mkdir -p "$work"/{lists/partial,cache,parts,done}
  # shellcheck disable=SC2016 # apt's own variables
  apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' |
    grep -E " ($(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)|stable|oldstable) (main|universe)$" |
    sort -u >"$work/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/parts"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update >&2
  for name in zlib libcsv yaml-cpp systemc; do
    (cd "$work" && "${apt[@]}" source "$name" >/dev/null && mv "$name"-*/ "done/$name")
  done
  cp -r /usr/include/protozero "$work/done"
  mv "$work/done" "$into"
  rm -rf "$work"
}

# Sets `standalone` to the CMake options of both builds. Neither can count on a compiler where it
# runs, so each carries the PTX of the kernels that come with archsim.
need_standalone() {
  need_environment libraries fmt=12 cli11 nlohmann_json tomlplusplus utfcpp fast_float rapidjson
  scripts/build
  need_sources
  scripts/precompile build/ptx
  standalone=("-DARCHSIM_SOURCES=$cache/sources" "-DARCHSIM_PTX=$PWD/build/ptx"
    "-DCMAKE_PREFIX_PATH=$cache/libraries")
  if [[ -n ${CI:-} ]]; then standalone+=(-DARCHSIM_WERROR=ON); fi
}

build_web() {
  need_standalone
  need_environment emscripten emscripten=4.0.9
  need_node_modules
  local root=$cache/emscripten
  PATH=$PATH:$root/bin
  emcmake cmake -S . -B build-wasm -G Ninja --log-level=WARNING "${standalone[@]}"
  ninja -C build-wasm -j "$jobs" archsim
  node frontends/playground/build.js build-wasm build/web "$cache"/sources/*/debian/copyright \
    /usr/share/doc/{libcli11-dev,libfast-float-dev,libfmt-dev,libjs-chart.js,libprotozero-dev}/copyright \
    /usr/share/doc/{libtomlplusplus-dev,libutfcpp-dev,nlohmann-json3-dev,rapidjson-dev}/copyright \
    "$root"/lib/emscripten-*/{LICENSE,system/lib/libcxx/LICENSE.TXT,system/lib/libc/musl/COPYRIGHT}
}

# With clang and libc++, against the headers of glibc 2.28, which is that of Debian 10 and Red Hat 8.
build_portable() {
  need_standalone
  need_environment clang clangxx=22 libcxx-devel=22 lld=22 sysroot_linux-64=2.28
  need_tools
  local root=$cache/clang option settings=()
  local target=("--sysroot=$root/x86_64-conda-linux-gnu/sysroot" --no-default-config)
  for option in "${standalone[@]}" "-DCMAKE_C_COMPILER=$root/bin/clang" "-DCMAKE_CXX_COMPILER=$root/bin/clang++" \
    "-DCMAKE_C_FLAGS=${target[*]}" "-DCMAKE_CXX_FLAGS=${target[*]} -stdlib=libc++" \
    "-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld -static-libgcc -nostdlib++ -s" \
    "-DCMAKE_CXX_STANDARD_LIBRARIES=$root/lib/libc++.a $root/lib/libc++abi.a -pthread"; do
    settings+=(-C "cmake.define.${option#-D}")
  done
  mkdir -p build/packages
  "$tools/pip" wheel -q --no-build-isolation --no-deps --no-index -w build/packages . "${settings[@]}" \
    -C build-dir=build-portable -C wheel.tags=py3-none-manylinux_2_28_x86_64
}
