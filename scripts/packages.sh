# shellcheck shell=bash
# Sourced by the other scripts. `need` takes PACKAGE=PROBE pairs, where a probe is a command, a
# header in angle brackets, a path, or python:MODULE.
# On Debian or Ubuntu it installs what is missing; elsewhere it names it.

have() {
  case $1 in
    "<"*) printf '#if !__has_include(%s)\n#error\n#endif\n' "$1" | "${CXX:-c++}" -xc++ -E - &>/dev/null ;;
    /*) [[ -e $1 ]] ;;
    python:*) /usr/bin/python3 -c "import importlib.util as u; assert u.find_spec('${1#*:}')" &>/dev/null ;;
    *) type -P "$1" >/dev/null ;;
  esac
}

need() {
  local pair missing=() as_root=()
  for pair in "$@"; do
    have "${pair#*=}" || missing+=("${pair%%=*}")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! have apt-get || { ((EUID != 0)) && ! have sudo; }; then
    echo "archsim needs these packages (Debian's names); install them and run this again:" >&2
    echo "  ${missing[*]}" >&2
    exit 2
  fi
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  # One unreachable source need not stop the install.
  "${as_root[@]}" apt-get update -qq >&2 </dev/null || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

cache=${XDG_CACHE_HOME:-$HOME/.cache}/archsim

# need_environment NAME SPEC... installs conda-forge's packages in $cache/NAME, the first time.
need_environment() {
  local prefix=$cache/$1
  shift
  [[ $(cat "$prefix/specs" 2>/dev/null) != "$*" ]] || return 0
  if ! have micromamba; then
    echo "This needs micromamba, to install these from conda-forge: $*" >&2
    exit 2
  fi
  echo "Installing $* in $prefix" >&2
  rm -rf "$prefix"
  micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2 </dev/null
  echo "$*" >"$prefix/specs"
}

# Sets `tools` to a folder with the tools that Debian 12 lacks or has too old. ARCHSIM_TOOLS names an
# environment of your own that has them.
need_tools() {
  # shellcheck disable=SC2034 # used by the caller
  tools=${ARCHSIM_TOOLS:-$cache/tools}/bin
  [[ -n ${ARCHSIM_TOOLS:-} ]] || need_environment tools python=3.11 pip ruff=0.16 mypy=2.3 numpy \
    pandas-stubs distributed scikit-build-core geckodriver
}

need_node_modules() {
  local folder=frontends/playground
  need npm=npm
  [[ $folder/node_modules -nt $folder/package-lock.json ]] ||
    npm ci --prefix "$folder" --silent --no-audit --no-fund --ignore-scripts >&2
}

# shellcheck disable=SC2034 # used by the scripts that source this one
{
  build_packages=("g++=${CXX:-c++}" clang=clang++ cmake=cmake ninja-build=ninja ccache=ccache pkgconf=pkg-config
    'libfmt-dev=<fmt/core.h>' 'libcli11-dev=<CLI/CLI.hpp>' 'libtomlplusplus-dev=<toml++/toml.h>'
    'libsystemc-dev=<systemc>' 'nlohmann-json3-dev=<nlohmann/json.hpp>' 'zlib1g-dev=<zlib.h>'
    'libutfcpp-dev=<utf8.h>' 'libcsv-dev=<csv.h>'
    'libfast-float-dev=<fast_float/fast_float.h>' 'libprotozero-dev=<protozero/pbf_reader.hpp>'
    'libyaml-cpp-dev=<yaml-cpp/yaml.h>' esbuild=esbuild 'rapidjson-dev=<rapidjson/prettywriter.h>'
    libjs-chart.js=/usr/share/javascript/chart.js/chart.min.js)
  test_packages=('libgtest-dev=<gtest/gtest.h>' 'librapidcheck-dev=<rapidcheck.h>'
    iverilog=iverilog gtkwave=vcd2fst
    python3-numpy=python:numpy python3-pytest=python:pytest
    firefox-esr=firefox-esr chromium=chromium chromium-driver=chromedriver python3-selenium=python:selenium
    python3-pandas=python:pandas python3-distributed=python:distributed
    python3-nbclient=python:nbclient python3-ipykernel=python:ipykernel
    python3-markdown-it=python:markdown_it groff-base=groff)
  deb_packages=(dpkg-dev=dpkg-shlibdeps file=file)
  package_test_packages=(git=git python3-venv=python:ensurepip binutils=objdump)
  lint_packages=(clang-format-19=clang-format-19 clang-tidy-22=clang-tidy-22 shellcheck=shellcheck
    npm=npx)
}
