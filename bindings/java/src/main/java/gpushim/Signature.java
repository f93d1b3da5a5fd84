package gpushim;

import gpushim.Header.Field;
import gpushim.Header.Struct;
import java.util.ArrayList;
import java.util.List;

/** What is known of a kernel's parameters. */
public record Signature(String name, String symbol, List<Parameter> parameters) {
  /**
   * One parameter. {@code offset} is its position in bytes among the parameters of a packed call. {@code imageKind} and
   * {@code imageAccess} are null unless it is an image.
   */
  public record Parameter(String name, Type type, Type element, String typeName, long size, long offset,
      boolean readOnly, ImageSpec.Kind imageKind, Access imageAccess, boolean isSampler) {
    /** A parameter that is neither an image nor a sampler. */
    public Parameter(String name, Type type, Type element, String typeName, long size, long offset, boolean readOnly) {
      this(name, type, element, typeName, size, offset, readOnly, null, null, false);
    }
  }

  private static final Struct SIGNATURE = Header.sizedStruct("gpushim_signature");
  private static final Field PARAMETER_COUNT = SIGNATURE.field("parameter_count"), NAME = SIGNATURE.field("name"),
                             SYMBOL = SIGNATURE.field("symbol");
  private static final Struct PARAMETER = Header.sizedStruct("gpushim_parameter");
  private static final Field PARAMETER_NAME = PARAMETER.field("name"), TYPE = PARAMETER.field("type"),
                             ELEMENT = PARAMETER.field("element"), TYPE_NAME = PARAMETER.field("type_name"),
                             SIZE = PARAMETER.field("size"), OFFSET = PARAMETER.field("offset"),
                             READ_ONLY = PARAMETER.field("read_only"), IMAGE_KIND = PARAMETER.field("image_kind"),
                             IMAGE_ACCESS = PARAMETER.field("image_access"), IS_SAMPLER = PARAMETER.field("is_sampler");

  private static Parameter parameterOf(NativeBlock one) {
    boolean isImage = one.get(IMAGE_KIND) != 0;
    ImageSpec.Kind kind =
        isImage ? Header.decode(ImageSpec.Kind.values(), each -> each.code, one.get(IMAGE_KIND)) : null;
    Access access = isImage ? Header.decode(Access.values(), each -> each.code, one.get(IMAGE_ACCESS)) : null;
    return new Parameter(one.getText(PARAMETER_NAME), Type.of(one.get(TYPE)), Type.of(one.get(ELEMENT)),
        one.getText(TYPE_NAME), one.get(SIZE), one.get(OFFSET), one.get(READ_ONLY) != 0, kind, access,
        one.get(IS_SAMPLER) != 0);
  }

  static List<Signature> listOf(Handle owner) {
    List<Signature> found = new ArrayList<>();
    try (CallFrame frame = CallFrame.open()) {
      long object = frame.use(owner);
      NativeBlock signature = frame.struct(SIGNATURE), one = frame.struct(PARAMETER);
      for (long index = 0, count = frame.get(NativeFunction.SIGNATURE_COUNT, object); index < count; ++index) {
        NativeFunction.SIGNATURE_GET.run(object, index, signature.address);
        List<Parameter> parameters = new ArrayList<>();
        for (int position = 0; position < signature.get(PARAMETER_COUNT); ++position) {
          NativeFunction.SIGNATURE_PARAMETER.run(object, index, position, one.address);
          parameters.add(parameterOf(one));
        }
        found.add(new Signature(signature.getText(NAME), signature.getText(SYMBOL), List.copyOf(parameters)));
      }
    }
    return List.copyOf(found);
  }
}
