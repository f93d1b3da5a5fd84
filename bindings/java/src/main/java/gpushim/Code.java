package gpushim;

import gpushim.Header.Field;
import gpushim.Header.Struct;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;

/** Source or compiled code, which belongs to no device. */
public final class Code extends Handle {
  /** The kind of code. DETECT works it out from the content. */
  public enum Kind {
    DETECT,
    PTX,
    CUBIN,
    FATBIN,
    OPENCL_C,
    CUDA_CPP,
    BUNDLE;

    final int code = Header.constant("CODE_" + name());
  }

  private static final Struct PACK_OPTIONS = Header.sizedStruct("gpushim_pack_options");
  private static final Field TARGETS = PACK_OPTIONS.field("targets"), VARIANTS = PACK_OPTIONS.field("variants"),
                             VARIANT_COUNT = PACK_OPTIONS.field("variant_count"), MORE = PACK_OPTIONS.field("more"),
                             MORE_COUNT = PACK_OPTIONS.field("more_count");

  private Code(long address) {
    super(address);
  }

  public static Code of(String text) {
    return of(text.getBytes(StandardCharsets.UTF_8), null, Kind.DETECT);
  }

  /** {@code name} is what error messages call the code, and may be null. */
  public static Code of(byte[] bytes, String name, Kind kind) {
    try (CallFrame frame = CallFrame.open()) {
      return new Code(
          frame.get(NativeFunction.CODE_CREATE, frame.bytes(bytes), bytes.length, frame.text(name), kind.code));
    }
  }

  /** Reads code from a file, whose folder is searched for included files. */
  public static Code read(Path file) {
    try (CallFrame frame = CallFrame.open()) {
      return new Code(frame.get(NativeFunction.CODE_READ, frame.text(file.toFile().getPath()), Kind.DETECT.code));
    }
  }

  public Kind kind() {
    try (CallFrame frame = CallFrame.open()) {
      return Header.decode(Kind.values(), kind -> kind.code, NativeFunction.CODE_KIND_OF.invoke(frame.use(this)));
    }
  }

  /** The kernels' signatures, for PTX or a bundle. For other code, load it and ask the {@link Program}. */
  public List<Signature> signatures() {
    return Signature.listOf(this);
  }

  /** The code's bytes, such as a bundle to save. */
  public byte[] bytes() {
    try (CallFrame frame = CallFrame.open()) {
      NativeBlock data = frame.word();
      byte[] bytes = new byte[(int) frame.get(NativeFunction.CODE_BYTES, frame.use(this), data.address)];
      Native.view(data.get(Header.POINTER), bytes.length).get(bytes);
      return bytes;
    }
  }

  /**
   * Packs this code into a bundle, which runs without a compiler. {@code targets} is a list such as "ptx,x86-64",
   * or "" for all.
   */
  public Code pack(String targets, BuildOptions... variants) {
    return packWith(List.of(), targets, variants);
  }

  /** Like {@link #pack}, with other code in the same bundle, such as the CUDA C++ twin of this OpenCL C. */
  public Code packWith(List<Code> more, String targets, BuildOptions... variants) {
    try (CallFrame frame = CallFrame.open()) {
      long pointers = frame.pointers(List.of(variants), variant -> variant.marshal(frame));
      NativeBlock options = frame.struct(PACK_OPTIONS).put(TARGETS, frame.text(targets));
      options.put(VARIANTS, pointers).put(VARIANT_COUNT, variants.length);
      options.put(MORE, frame.pointers(more, frame::use)).put(MORE_COUNT, more.size());
      return new Code(frame.get(NativeFunction.CODE_PACK, frame.use(this), options.address));
    }
  }
}
