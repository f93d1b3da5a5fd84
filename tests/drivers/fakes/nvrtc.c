/* A fake NVRTC of version MAJOR, which says that it compiles for OLDEST and later, and compiles nothing. */
int nvrtcVersion(int* major, int* minor) {
  *major = MAJOR;
  *minor = 0;
  return 0;
}

int nvrtcGetNumSupportedArchs(int* count) {
  *count = 2;
  return 0;
}

int nvrtcGetSupportedArchs(int* architectures) {
  architectures[0] = OLDEST;
  architectures[1] = 120;
  return 0;
}

/* Its status tells a test which version was asked. */
#define REFUSE(function) \
  int function(void) { return 100 + MAJOR; }
REFUSE(nvrtcCreateProgram)
REFUSE(nvrtcDestroyProgram)
REFUSE(nvrtcAddNameExpression)
REFUSE(nvrtcCompileProgram)
REFUSE(nvrtcGetProgramLogSize)
REFUSE(nvrtcGetProgramLog)
REFUSE(nvrtcGetPTXSize)
REFUSE(nvrtcGetPTX)
REFUSE(nvrtcGetCUBINSize)
REFUSE(nvrtcGetCUBIN)
REFUSE(nvrtcGetLoweredName)
