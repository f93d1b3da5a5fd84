#include <gpushim_r.h>

/* A matrix's first row, its norm and its device's id. */
SEXP inspect(SEXP x, SEXP device) {
  gpushim_array matrix = gpushim_r_unwrap(x), row = matrix, norm = gpushim_scalar_real(0);
  gpushim_value id = {.struct_size = sizeof id};
  gpushim_r_check(GPUSHIM_R(gpushim_array_block)(&matrix, 0, 0, 1, matrix.columns, &row));
  gpushim_r_check(GPUSHIM_R(gpushim_array_reduce)(NULL, GPUSHIM_NORM, GPUSHIM_WHOLE, &norm, &matrix));
  gpushim_r_check(GPUSHIM_R(gpushim_property_get)(gpushim_r_handle(device), "id", &id));
  SEXP found = PROTECT(Rf_allocVector(VECSXP, 3));
  SET_VECTOR_ELT(found, 0, gpushim_r_wrap(&row));
  SET_VECTOR_ELT(found, 1, Rf_ScalarReal(norm.value.f64));
  SET_VECTOR_ELT(found, 2, Rf_mkString(id.text));
  UNPROTECT(1);
  return found;
}
