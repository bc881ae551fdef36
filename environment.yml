# All that the build needs, for users without root. docs/install.md has the commands.
name: pipesolve
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cmake >=3.18
  - make
  - pkg-config
  - glpk >=5
  - gsl >=2.7
  - libblas * *netlib # for GSL; OpenBLAS would start a thread per core in every command
  - jansson >=2.14
  - libmicrohttpd
  - libsqlite
  - yajl >=2
  - zlib
