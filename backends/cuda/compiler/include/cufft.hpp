//// cufft.h
// Stands for <cufft.h>, which kernels include for these types. Its functions are for the host.
#pragma once
#include <cuComplex.h>

typedef float cufftReal;
typedef double cufftDoubleReal;
typedef cuComplex cufftComplex;
typedef cuDoubleComplex cufftDoubleComplex;
