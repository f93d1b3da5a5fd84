# Run it in examples/kernels.
library(gpushim)
program <- gpu_load_file("saxpy.cl")
x <- gpu_vector(c(1, 2, 3), type = "float", device = program$device)
y <- gpu_vector(c(10, 20, 30), type = "float", device = program$device)
gpu_launch(program$saxpy, 2, x, y, size = 3)
print(as.vector(y))
