# Shapes and names. A change gives a copy, so that a kernel that is given it leaves the original alone.

# R itself checks and completes the attributes, on a stand-in that takes no memory.
changed_attributes <- function(x, change) {
  if (!is_gpu(x)) return(change(plain(x)))
  model <- seq_along(x)
  attributes(model) <- attributes_of(x)
  model <- change(model)
  if (is_vector_or_matrix(model)) value_of(cloned(x), attributes_of(model)) else change(plain(x))
}

`dim<-.gpu_array` <- function(x, value) changed_attributes(x, function(model) `dim<-`(model, plain(value)))

`dimnames<-.gpu_array` <- function(x, value) changed_attributes(x, function(model) `dimnames<-`(model, value))

`names<-.gpu_array` <- function(x, value) changed_attributes(x, function(model) `names<-`(model, value))

setMethod("drop", "gpu_array", function(x) changed_attributes(x, base::drop))
