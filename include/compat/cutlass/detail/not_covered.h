#error "kukri: the CUTLASS 2.x layer does not cover the header that includes this one; see docs/cutlass-2x.md"
