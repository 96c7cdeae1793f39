# From the bottom up; the parser is on top.
sunda_folder(frontend/state PUBLIC sunda_passes_dependence)
sunda_folder(frontend/intrinsics PUBLIC sunda_frontend_state)
sunda_folder(frontend PUBLIC sunda_ir PRIVATE sunda_frontend_intrinsics sunda_passes)
