package gpushim;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** The native functions that Java calls: those of the C API, named without {@code gpushim_}, and bridge.cpp's own. */
enum NativeFunction {
  // clang-format off
  LAST_ERROR, LAST_DRIVER_CODE, VERSION, RELEASE, DEVICE_OF, SETTING_SET, SETTING_GET, SETTING_NAME, TRACE_BEGIN,
  TRACE_END, DRIVER_NAME, DRIVER_REPORT, DRIVER_ATTEMPT, DEVICE_SELECT, DEVICE_LIST, DEVICE_TRIM, PROPERTY_GET,
  PROPERTY_NAME, QUEUE_CREATE, QUEUE_DEFAULT, QUEUE_WAIT, QUEUE_AFTER, EVENT_RECORD, EVENT_WAIT, EVENT_ELAPSED,
  BUFFER_CREATE, BUFFER_VIEW, BUFFER_WRITE, BUFFER_READ, BUFFER_FILL, BUFFER_COPY, BUFFER_SIZE, CODE_CREATE, CODE_READ,
  CODE_KIND_OF, CODE_BYTES, CODE_PACK, PROGRAM_BUILD, PROGRAM_LOG, PROGRAM_KERNEL, PROGRAM_GLOBAL, SIGNATURE_COUNT,
  SIGNATURE_GET, SIGNATURE_PARAMETER, LAUNCH, ARGUMENTS_CHECK, GRAPH_CREATE, GRAPH_SIZE, GRAPH_APPEND_LAUNCH,
  GRAPH_APPEND_COPY, GRAPH_APPEND_FILL, GRAPH_SET_ARGUMENT, GRAPH_REPLAY, NATIVE_GET, KERNEL_RESIDENT_GROUPS,
  BUFFER_MAP, BUFFER_UNMAP, IMAGE_CREATE, IMAGE_FILL, SAMPLER_CREATE, COPY_REGION, GRAPH_COPY_REGION, GRAPH_FILL_IMAGE,
  ARRAY_WRITE, ARRAY_READ, ARRAY_COMPUTE, ARRAY_RESULT, OPERATION_FIND, ARRAY_LU, ARRAY_LU_SOLVE, ARRAY_SOLVE_WITHIN,
  ARRAY_DETERMINANT, ALLOCATE, DEALLOCATE, LENGTH_OF, NORMALIZE_BOOLEANS, COPY_COLORS, PACKED_CALL_ADDRESS,
  RECORDING_START, RECORDING_STOP, RECORDING_EVENT, RECORDING_CLEAR;
  // clang-format on

  private static final int OK = Header.constant("OK");

  private final long function = Native.find(name().toLowerCase(Locale.ROOT));

  /** Calls the function, and returns its result. A double is passed as its bits. */
  long invoke(long... given) {
    long[] words = Arrays.copyOf(given, 7);
    return Native.call(function, words[0], words[1], words[2], words[3], words[4], words[5], words[6]);
  }

  /** Calls a function that returns a status, and throws if it fails. */
  void run(long... given) {
    check(invoke(given));
  }

  /** An overload for launches, which avoids allocating the varargs array. */
  void run(long a, long b, long c, long d, long e) {
    check(Native.call(function, a, b, c, d, e, 0, 0));
  }

  /** Calls the function with 0, 1, 2 and so on, and collects the names until it returns null. */
  List<String> names() {
    List<String> found = new ArrayList<>();
    for (long text = invoke(0); text != 0; text = invoke(found.size())) found.add(Native.text(text));
    return found;
  }

  static void check(long status) {
    if (status != OK)
      throw new GpushimException(Status.of(status), Native.text(LAST_ERROR.invoke()), (int) LAST_DRIVER_CODE.invoke());
  }
}
