# The command line as one WebAssembly module, engine.wasm, with its loader, engine.mjs. The same two
# files serve Node and a browser's worker, which each give it a file system and call its main.
set_target_properties(archsim PROPERTIES OUTPUT_NAME engine SUFFIX .mjs)
target_link_options(archsim PRIVATE -lnodefs.js -sENVIRONMENT=worker,node -sMODULARIZE -sINVOKE_RUN=0
  -sEXPORTED_RUNTIME_METHODS=callMain,FS,NODEFS,MEMFS,ENV -sFORCE_FILESYSTEM
  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=8MB -sASSERTIONS=0 -sDYNAMIC_EXECUTION=0
  -O1 --strip-all)
