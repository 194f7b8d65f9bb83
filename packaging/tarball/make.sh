#!/bin/sh
# make.sh BUILD [CMAKE OPTION]... writes the tarball into the folder BUILD, and works in BUILD/tarball.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1/tarball"
build=$(cd "$1" && pwd)
shift
work=$build/tarball
toolchain=$work/conda-forge
old_libc=$work/glibc-2.17
triplet=$(uname -m)-conda-linux-gnu

create() {
    micromamba create --yes --override-channels --channel conda-forge --log-level error --prefix "$@" \
        >"$work/micromamba.log"
}

install_toolchain() {
    platform=linux-$(uname -m | sed s/x86_//)
    sed "/^#/d; s/PLATFORM/$platform/" "$here/conda-forge.txt" >"$work/wanted.txt"
    cmp -s "$work/wanted.txt" "$toolchain/installed.txt" && return
    echo "Installing a compiler and libraries from conda-forge into $toolchain"
    rm -rf "$toolchain" "$old_libc" "$work/portable"
    create "$toolchain" --file "$work/wanted.txt"
    create "$old_libc" "sysroot_$platform=2.17"
    # These would make all that is linked search the toolchain's folder, on any host.
    rm "$toolchain/lib/gcc/$triplet"/*/specs
    sed -i 's/-Wl,-rpath,[^ ]*//g' "$toolchain"/lib/pkgconfig/*.pc
    cp "$work/wanted.txt" "$toolchain/installed.txt"
}

# conda-forge has neither Zydis nor libpfm4, so this host's are lent to the toolchain.
borrow() {
    library=/usr/lib/$(uname -m)-linux-gnu/$1
    [ -e "$library" ] || library=/usr/lib64/$1
    [ -e "$library" ] && python3 -B "$here/glibc.py" "$library" || return 0
    ln -sf "$library" "$toolchain/lib"
    shift
    for headers; do ln -sf "/usr/include/$headers" "$toolchain/include"; done
}

# conda-forge's libpmix comes without headers. Its interface has been stable since release 4.
borrow_pmix_headers() {
    pkg-config --exists 'pmix >= 4' 2>/dev/null || return 0
    ln -sf "$(pkg-config --variable=includedir pmix)"/pmix* "$toolchain/include"
    printf '%s\n' 'Name: pmix' 'Description: PMIx' "Version: $(pkg-config --modversion pmix)" \
        "Cflags: -I\${pcfiledir}/../../include" "Libs: -L\${pcfiledir}/.. -lpmix" >"$toolchain/lib/pkgconfig/pmix.pc"
}

if command -v micromamba >/dev/null; then
    install_toolchain
    borrow_pmix_headers
    tree=$work/portable
    # Modules and conda environments point these at libraries that must stay out.
    unset CFLAGS CPPFLAGS LDFLAGS CPATH C_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH LD_RUN_PATH \
        PKG_CONFIG_PATH CMAKE_PREFIX_PATH PYTHONPATH PYTHONHOME
    export PATH="$toolchain/bin:$PATH" PKG_CONFIG_LIBDIR="$toolchain/lib/pkgconfig"
    borrow libZydis.so Zydis Zycore
    borrow libpfm.so perfmon
    set -- -DCMAKE_C_COMPILER="$triplet-gcc" -DCMAKE_PREFIX_PATH="$toolchain" \
        -DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF -DHEDDLE_DEMANGLER=-l:libstdc++.a \
        -DCMAKE_BUILD_RPATH="$toolchain/lib" -DHEDDLE_INSIDE_SYSROOT="$old_libc/$triplet/sysroot" "$@"
else
    "$here/../../tools/install_packages.sh" build
    tree=$work/native
    toolchain=
fi

cmake -S "$here/../.." -B "$tree" -DHEDDLE_BUNDLE=ON -DHEDDLE_TESTS=OFF -DHEDDLE_FIT=OFF \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS="-O2 -DNDEBUG" "$@"
cmake --build "$tree" --parallel "${JOBS:-$(getconf _NPROCESSORS_ONLN)}"
python3 -B "$here/pack.py" "$tree" "$build" ${toolchain:+"$toolchain"}
