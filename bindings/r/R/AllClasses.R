# This file is read first, by its name.

# These are S4 classes since %*% dispatches on no others before R 4.3. src/vectors.cpp keeps the elements on a device.
setClass("gpu_array", representation("VIRTUAL"))
setClass("gpu_vector", contains = c("gpu_array", "numeric"))
setClass("gpu_matrix", contains = c("gpu_array", "matrix"))

# R does not dispatch these, and would do them on the host. For ordinary values they stay R's own.
setGeneric("all.equal")
setGeneric("apply")
setGeneric("cor")
setGeneric("cov")
setGeneric("drop")
setGeneric("ifelse")
setGeneric("outer")
setGeneric("pmax")
setGeneric("pmin")
setGeneric("sd")
setGeneric("solve")
setGeneric("sweep")
setGeneric("var")

# Sets a method of two arguments for a gpu_array on either side or both. `others` are the classes that it may meet.
set_for_either_side <- function(name, method, others = "ANY") {
  setMethod(name, c("gpu_array", "gpu_array"), method)
  for (other in others) {
    setMethod(name, c("gpu_array", other), method)
    setMethod(name, c(other, "gpu_array"), method)
  }
}
