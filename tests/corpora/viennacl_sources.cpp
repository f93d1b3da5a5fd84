// Saves the programs that ViennaCL generates, each as NAME.cl in the current folder. It needs an OpenCL device.
#include <fstream>
#include <string>
#include <viennacl/ocl/backend.hpp>
#include <viennacl/ocl/kernel.hpp>

inline void save(const std::string& source, const std::string& name) { std::ofstream(name + ".cl") << source; }

// Each generator ends with context.add_program(source, name), which would build the program and keep the text private.
#define add_program(source, name) handle(), ::save(source, name)

#include <viennacl/linalg/opencl/kernels/amg.hpp>
#include <viennacl/linalg/opencl/kernels/bisect.hpp>
#include <viennacl/linalg/opencl/kernels/compressed_matrix.hpp>
#include <viennacl/linalg/opencl/kernels/coordinate_matrix.hpp>
#include <viennacl/linalg/opencl/kernels/fft.hpp>
#include <viennacl/linalg/opencl/kernels/ilu.hpp>
#include <viennacl/linalg/opencl/kernels/iterative.hpp>
#include <viennacl/linalg/opencl/kernels/matrix_solve.hpp>
#include <viennacl/linalg/opencl/kernels/nmf.hpp>
#include <viennacl/linalg/opencl/kernels/scan.hpp>
#include <viennacl/linalg/opencl/kernels/spai.hpp>
#include <viennacl/linalg/opencl/kernels/svd.hpp>
#include <viennacl/linalg/opencl/kernels/vector.hpp>
#include <viennacl/linalg/opencl/kernels/vector_element.hpp>

template <class... Programs>
void generate() {
  (Programs::init(viennacl::ocl::current_context()), ...);
}

int main() {
  using namespace viennacl::linalg::opencl::kernels;
  using viennacl::column_major, viennacl::row_major;
  generate<amg<float>, bisect_kernel<float>, compressed_matrix<double>, compressed_matrix_solve<float>,
           coordinate_matrix<float>, fft<float>, ilu<float>, iterative<float>,
           matrix_solve<float, row_major, column_major>, nmf<float>, scan<int>, spai<float>, svd<float>, vector<float>,
           vector_element<float>>();
}
