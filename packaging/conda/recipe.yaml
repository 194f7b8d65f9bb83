# rattler-build build --recipe packaging/conda --channel conda-forge
package:
  name: heddle
  version: 0.1.0

# The tree that holds this recipe, less what git ignores.
source:
  path: ../..

build:
  number: 0
  script:
    - cmake $CMAKE_ARGS -S . -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX=$PREFIX
      -DHEDDLE_TESTS=OFF -DHEDDLE_FIT=OFF -DHEDDLE_CUDA=OFF -DHEDDLE_PMIX=OFF -DHEDDLE_CCACHE=OFF
    - cmake --build build --parallel $CPU_COUNT
    - cmake --install build

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}  # libstdc++ has the demangler
    - ${{ stdlib('c') }}
    - cmake >=3.20
    - make
    - pkg-config
    - protobuf-c
    - python >=3.9
  host:
    - elfutils >=0.188
    - glib >=2.68
    - jansson >=2.13
    - libdeflate
    - libedit
    - liblzma-devel
    - libsqlite
    - ncurses
    - protobuf-c
    - zlib
    - zstd

tests:
  - script:
      - heddle run -o true.heddle sleep 0.1
      - heddle report true.heddle

about:
  summary: Tells why a parallel program is slow, stuck or dead
  license: BSD-3-Clause
  license_file: LICENSE
