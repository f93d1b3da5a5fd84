; The functions that LLVM calls to convert to and from half on x86. Their names and calling conventions differ between
; versions of LLVM. These definitions are compiled together with their callers, so the two always agree, and they
; forward to gpushim's imports, which take plain integers.
declare float @gpushim_from_half(i32)
declare i32 @gpushim_to_half(double)

define float @__gnu_h2f_ieee(i16 %bits) nounwind {
  %bits32 = zext i16 %bits to i32
  %value = call float @gpushim_from_half(i32 %bits32)
  ret float %value
}

define float @__extendhfsf2(half %value) nounwind {
  %bits = bitcast half %value to i16
  %wide = call float @__gnu_h2f_ieee(i16 %bits)
  ret float %wide
}

define i16 @__gnu_f2h_ieee(float %value) nounwind {
  %wide = fpext float %value to double
  %bits32 = call i32 @gpushim_to_half(double %wide)
  %bits = trunc i32 %bits32 to i16
  ret i16 %bits
}

define half @__truncsfhf2(float %value) nounwind {
  %bits = call i16 @__gnu_f2h_ieee(float %value)
  %half = bitcast i16 %bits to half
  ret half %half
}

define half @__truncdfhf2(double %value) nounwind {
  %bits32 = call i32 @gpushim_to_half(double %value)
  %bits = trunc i32 %bits32 to i16
  %half = bitcast i16 %bits to half
  ret half %half
}

; LLVM narrows the fmin or fmax of two widened halves to an operation on half, and clang 23 calls these for that.
define float @fminf(float %x, float %y) nounwind {
  %is_less = fcmp olt float %x, %y
  %smaller = select i1 %is_less, float %x, float %y
  %y_is_nan = fcmp uno float %y, %y
  %result = select i1 %y_is_nan, float %x, float %smaller
  ret float %result
}

define float @fmaxf(float %x, float %y) nounwind {
  %is_greater = fcmp ogt float %x, %y
  %larger = select i1 %is_greater, float %x, float %y
  %y_is_nan = fcmp uno float %y, %y
  %result = select i1 %y_is_nan, float %x, float %larger
  ret float %result
}
